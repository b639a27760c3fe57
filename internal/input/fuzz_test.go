package input

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
)

// FuzzFolder replaces one file of a folder. Whatever it holds, the result is a valid graph or bad input.
func FuzzFolder(f *testing.F) {
	type target struct {
		folder files
		path   string
	}
	tables := files{
		"edges/e.csv":       twoEdges,
		"edges/typed.tsv":   "# title\nsource\tsource_type\ttarget\ttarget_type\trelation\tweight\n1\ta\t\"2\"\tb\tr\t0,5\n",
		"names/user.csv":    "id,name\n0,x\n",
		"features/user.csv": "id,x\n0,1\n1,2\n",
		"features/item.npy": npyFile("<f4", "False", "(1, 2)", []float32{1, 2}),
		"labels/user.csv":   "type,id,labels,split\nuser,0,a;b,train\n",
	}
	var targets []target
	for _, folder := range []files{tables, aminerFiles, hgbFiles, hgbFiles.with("info.dat", sectionedInfo), ogbFiles} {
		for _, path := range slices.Sorted(maps.Keys(folder)) {
			if path != "raw/"+ogbCounts { // a large count is valid, and slow
				f.Add(uint8(len(targets)), folder[path])
				targets = append(targets, target{folder, path})
			}
		}
	}
	f.Fuzz(func(t *testing.T, pick uint8, text string) {
		target := targets[int(pick)%len(targets)]
		dir := target.folder.with(target.path, text).write(t)
		g, err := Load(t.Context(), []string{dir}, Options{})
		if err == nil {
			var file bytes.Buffer
			_, _ = g.WriteTo(&file)
			path := filepath.Join(dir, ".prepared")
			if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
				t.Fatal(err)
			}
			if g, err = graph.Open(path); err != nil {
				t.Fatal(err)
			}
			g.Close()
		}
		_, labelsErr := ReadLabels(dir, Options{})
		for _, err := range []error{err, labelsErr} {
			if err != nil && !errors.Is(err, fault.ErrBadInput) {
				t.Fatal(err)
			}
		}
	})
}
