package input

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
)

// files maps paths to their text, which is compressed as the name says.
type files map[string]string

// enter writes the files to a new folder and makes it the current one.
func (f files) enter(t testing.TB) { t.Chdir(f.write(t)) }

func (f files) write(t testing.TB) (dir string) {
	dir = t.TempDir()
	for path, text := range f {
		path = filepath.Join(dir, path)
		content := []byte(text)
		switch filepath.Ext(path) {
		case ".gz":
			var zipped bytes.Buffer
			w := gzip.NewWriter(&zipped)
			_, _ = w.Write(content)
			w.Close()
			content = zipped.Bytes()
		case ".zst":
			content = zstd.EncodeTo(nil, content)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// sketch lists a graph's edges, then its nodes that have a name or features.
func sketch(g *graph.Graph) string {
	var lines []string
	for i, r := range g.Relations {
		t := &g.Types[r.From]
		for node := t.First; node < t.First+t.Count; node++ {
			for at, end := t.Along(i, false).Span(node); at < end; at++ {
				if !r.Directed && r.From == r.To && t.Neighbours[at] < node {
					continue
				}
				line := fmt.Sprint(graphtest.Name(g, node), " ", graphtest.Name(g, t.Neighbours[at]))
				if r.Weighted {
					line += fmt.Sprint(" ", t.Weights[at])
				}
				lines = append(lines, line+" @"+r.Name+map[bool]string{true: ">"}[r.Directed])
			}
		}
	}
	for _, t := range g.Types {
		for i := range int(t.Count) {
			node := graphtest.Name(g, t.First+uint32(i))
			if t.Names.Len() > 0 && len(t.Names.At(i)) > 0 {
				lines = append(lines, node+"="+string(t.Names.At(i)))
			}
			if t.FeatureWidth > 0 {
				lines = append(lines, fmt.Sprint(node, t.Features[i*t.FeatureWidth:][:t.FeatureWidth]))
			}
		}
	}
	return strings.Join(lines, "; ")
}

// loadCase loads the folder that holds files. It wants a sketch, or if want begins with
// "error: ", an error that holds the rest.
type loadCase struct {
	name  string
	files files
	opts  Options
	want  string
}

func check(t *testing.T, cases ...loadCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.files.enter(t)
			g, err := Load(t.Context(), []string{"."}, c.opts)
			expect(t, c.want, err, func() string { return sketch(g) })
		})
	}
}

func expect(t *testing.T, want string, err error, result func() string) {
	t.Helper()
	if message, isError := strings.CutPrefix(want, "error: "); isError && err != nil {
		if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %q, want bad input with %q", err, message)
		}
	} else if err != nil {
		t.Error(err)
	} else if got := result(); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func checkLabels(t *testing.T, path, want string) {
	t.Helper()
	sets, err := ReadLabels(path, Options{})
	expect(t, want, err, func() string {
		var lines []string
		for _, set := range sets {
			for _, node := range set.Nodes {
				words := []string{set.Type + map[bool]string{false: ":", true: "="}[set.ByName] + node.Key}
				for _, class := range node.Classes {
					words = append(words, set.Classes[class])
				}
				words = append(words, []string{"", "(train)", "(valid)", "(test)"}[node.Split])
				lines = append(lines, strings.TrimSpace(strings.Join(words, " ")))
			}
		}
		return strings.Join(lines, "; ")
	})
}

func types(entries ...string) Options { return Options{Types: entries} }
