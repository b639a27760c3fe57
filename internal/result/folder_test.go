package result

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// generation is a result of one node, all of whose files say which generation they are of.
func generation(number int, modelName string) (*graph.Graph, *Run, RowSource) {
	g := &graph.Graph{Types: []graph.Type{{Name: "a", Count: 1}}}
	g.Types[0].IDs.Append([]byte(strconv.Itoa(number)))
	run := &Run{Settings: config.Settings{Model: modelName, Dim: 1}, Tokens: int64(number)}
	return g, run, func(_ model.Part, _ uint32, dst kernel.Matrix) error {
		dst.Data[0] = float32(number)
		return nil
	}
}

func writeGeneration(t *testing.T, dir string, number int, modelName string) {
	g, run, rows := generation(number, modelName)
	if err := Write(dir, g, run, rows); err != nil {
		t.Error(err)
	}
}

// openGeneration fails the test unless every file is of one generation.
func openGeneration(t *testing.T, dir string) int {
	t.Helper()
	r, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	number := int(r.Run.Tokens)
	context, ok := r.Context()
	if string(r.ID(0)) != strconv.Itoa(number) || int(r.Vectors.Data[0]) != number || ok != r.Run.HasContext() || ok && int(context.Data[0]) != number {
		t.Fatalf("generation %d is mixed with another", number)
	}
	return number
}

func TestACrashAtAnyStepLeavesOneWholeResult(t *testing.T) {
	for _, modelName := range []string{config.DeepWalk, config.NSHE} {
		g, run, rows := generation(2, modelName)
		for done := range len(installSteps("", run)) + 1 {
			dir := t.TempDir()
			writeGeneration(t, dir, 1, config.DeepWalk)
			if err := stage(filepath.Join(dir, stagingDir), g, run, rows); err != nil || openGeneration(t, dir) != 1 {
				t.Fatal("staging disturbed the earlier result", err)
			}
			err := os.Rename(filepath.Join(dir, stagingDir), filepath.Join(dir, pendingDir))
			for _, step := range installSteps(dir, run)[:done] {
				if err == nil {
					err = step()
				}
			}
			if err != nil || openGeneration(t, dir) != 2 {
				t.Fatalf("after %d steps the new result is not current: %v", done, err)
			}
			checkPlainReader(t, dir)
			writeGeneration(t, dir, 3, config.NSHE)
			if entries, _ := os.ReadDir(dir); openGeneration(t, dir) != 3 || len(entries) != 3 {
				t.Fatalf("after %d steps and another write the folder holds %v", done, entries)
			}
		}
	}
}

// checkPlainReader is a script that trusts the folder whenever run.json is in it.
func checkPlainReader(t *testing.T, dir string) {
	text, err := os.ReadFile(filepath.Join(dir, RunFile))
	if err != nil {
		return
	}
	run, _ := parseRun(text)
	nodes, _ := os.ReadFile(filepath.Join(dir, NodesFile))
	vectors, _ := os.ReadFile(filepath.Join(dir, VectorsFile))
	if !bytes.Contains(nodes, []byte(strconv.Itoa(int(run.Tokens)))) || !bytes.HasSuffix(vectors, alloc.Cast[byte]([]float32{float32(run.Tokens)})) {
		t.Error("run.json stands beside the files of another result")
	}
}

func TestReadingDuringWritesNeverMixesGenerations(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot replace a mapped file")
	}
	const last = 40
	dir := t.TempDir()
	writeGeneration(t, dir, 1, config.DeepWalk)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for number := 2; number <= last; number++ {
			writeGeneration(t, dir, number, []string{config.DeepWalk, config.NSHE}[number%2])
		}
	})
	for seen := 1; seen < last && !t.Failed(); {
		number := openGeneration(t, dir)
		if number < seen {
			t.Fatalf("generation %d came after %d", number, seen)
		}
		seen = number
	}
}

func TestOwnFilesAreNotOutputs(t *testing.T) {
	dir := t.TempDir()
	writeGeneration(t, dir, 1, config.NSHE)
	if RefuseOwnFile(dir, dir+"/./"+NodesFile) == nil || RefuseOwnFile(dir, filepath.Join(dir, "report.html")) != nil {
		t.Error("the wrong path was refused")
	}
}

func FuzzNodeTable(f *testing.F) {
	f.Add("type", "a\"b\tc", "\r\n", "a\t\"1\t\n")
	f.Fuzz(func(t *testing.T, typeName, id, name, damaged string) {
		g := &graph.Graph{Types: []graph.Type{{Name: typeName, Count: 2}}}
		for range 2 {
			g.Types[0].IDs.Append([]byte(id))
			g.Types[0].Names.Append([]byte(name))
		}
		var text bytes.Buffer
		w := bufio.NewWriter(&text)
		if writeNodes(w, g) != nil || w.Flush() != nil {
			t.Fatal("writing failed")
		}
		table, err := indexNodes(text.Bytes(), []TypeCount{{Name: typeName, Nodes: 2}}, 2)
		if err != nil || string(table.ID(1)) != id || string(table.Name(1)) != name {
			t.Fatalf("%q does not read back: %v", text.Bytes(), err)
		}
		if table, err := indexNodes([]byte(nodesHeader+damaged), []TypeCount{{Name: "a", Nodes: 1}}, 1); err == nil && len(table.ID(0))+len(table.Name(0)) > len(damaged) {
			t.Fatalf("%q grew in the reading", damaged)
		}
	})
}
