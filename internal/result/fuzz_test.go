package result

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
)

// FuzzOpen replaces one file of a result. Whatever it holds, every row can be read or it is bad input.
func FuzzOpen(f *testing.F) {
	dir, names := f.TempDir(), []string{RunFile, VectorsFile, ContextFile, NodesFile}
	g, run, rows := generation(1, config.DeepWalk)
	if err := Write(dir, g, run, rows); err != nil {
		f.Fatal(err)
	}
	intact := make([][]byte, len(names))
	for i, name := range names {
		intact[i], _ = os.ReadFile(filepath.Join(dir, name))
		f.Add(uint8(i), intact[i])
	}
	f.Fuzz(func(t *testing.T, pick uint8, content []byte) {
		i := int(pick) % len(names)
		replace := func(content []byte) {
			if err := os.WriteFile(filepath.Join(dir, names[i]), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		replace(content)
		defer replace(intact[i])
		r, err := Open(dir)
		if errors.Is(err, fault.ErrBadInput) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		for row := range r.Run.Nodes {
			if node := r.Node(row); len(r.Vectors.Row(row)) != r.Run.Settings.Dim {
				t.Errorf("%v has a vector of another size", node)
			}
		}
	})
}
