package result_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/result/resulttest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pair(value float32) []resulttest.Node {
	id := strconv.Itoa(int(value))
	return []resulttest.Node{{Type: "a", ID: id, Vector: []float32{value, 1}}, {Type: "b", ID: id, Vector: []float32{0, 0}}}
}

func TestEveryIDAndNameSurvives(t *testing.T) {
	var nodes []resulttest.Node
	for _, typeName := range []string{"author", "odd \"type\"\t"} {
		for i, text := range resulttest.AwkwardText {
			name := resulttest.AwkwardText[(i+1)%len(resulttest.AwkwardText)]
			nodes = append(nodes, resulttest.Node{Type: typeName, ID: text, Name: name, Vector: []float32{float32(len(nodes)), 0, 0}})
		}
	}
	r := resulttest.New(t, nodes)
	context, _ := r.Context()
	for row, want := range nodes {
		if got := r.Node(row); got != (result.Node{Type: want.Type, ID: want.ID, Name: want.Name}) {
			t.Errorf("row %d is %q, want %v", row, got, want)
		}
		if !slices.Equal(r.Vectors.Row(row), want.Vector) || context.Row(row)[0] != -want.Vector[0] || r.Trained(row) != (row > 0) {
			t.Errorf("row %d has the wrong vectors", row)
		}
		nodeType, err := r.Type(strings.ToUpper(want.Type))
		must(t, err)
		if found, _ := r.Index(nodeType).Find([]byte(want.ID)); found != row {
			t.Errorf("%q is in row %d, but was found in %d", want.ID, row, found)
		}
	}
	if _, ok := r.Index(r.Types[0]).Find([]byte("absent")); ok {
		t.Error("found an absent id")
	}
	if r.Run.Untrained != 1 || r.Run.Types[0].Untrained != 1 || r.Run.Nodes != len(nodes) {
		t.Errorf("counts are %+v", r.Run)
	}
}

func TestRowsKeepTheirPlaceAcrossChunks(t *testing.T) {
	nodes := make([]resulttest.Node, 300)
	for i := range nodes {
		nodes[i] = resulttest.Node{Type: "a", ID: strconv.Itoa(i), Vector: slices.Repeat([]float32{float32(i)}, 4000)}
	}
	r := resulttest.New(t, nodes)
	for i := range nodes {
		if !slices.Equal(r.Vectors.Row(i), nodes[i].Vector) {
			t.Fatalf("row %d differs", i)
		}
	}
}

func TestFailedWriteKeepsTheEarlierResult(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "lock"), nil, 0o666))
	must(t, resulttest.Write(dir, config.DeepWalk, pair(1)))
	for _, bad := range []float64{math.NaN(), math.Inf(-1), 1e30} {
		if err := resulttest.Write(dir, config.DeepWalk, pair(float32(bad))); err == nil || !strings.Contains(err.Error(), "not finite") {
			t.Errorf("writing %v: %v", bad, err)
		}
	}
	r, err := result.Open(dir)
	must(t, err)
	defer r.Close()
	if entries, _ := os.ReadDir(dir); r.Vectors.Data[0] != 1 || len(entries) != 5 {
		t.Errorf("the folder holds %v and %v", r.Vectors.Data, entries)
	}
}

func TestDamageIsNamed(t *testing.T) {
	half := func(content []byte) []byte { return content[:len(content)/2] }
	replace := func(old, new string) func([]byte) []byte {
		return func(content []byte) []byte { return bytes.Replace(content, []byte(old), []byte(new), 1) }
	}
	for _, c := range []struct {
		file   string
		damage func([]byte) []byte
		want   string
	}{
		{result.VectorsFile, half, "cut short"},
		{result.VectorsFile, func([]byte) []byte { return nil }, "empty"},
		{result.VectorsFile, replace("<f4", "<i4"), "float32"},
		{result.ContextFile, half, "cut short"},
		{result.NodesFile, replace("b\t1\t\n", "b\t1"), "ends after 1 of 2"},
		{result.NodesFile, replace("b\t", "c\t"), "line 3"},
		{result.RunFile, half, "damaged"},
		{result.RunFile, replace(`"nodes": 2`, `"nodes": 3`), "add up"},
		{result.RunFile, replace(`"format_version": 1`, `"graph": [], "format_version": 2`), "newer hetvec"},
	} {
		dir := t.TempDir()
		must(t, resulttest.Write(dir, config.BiNE, pair(1)))
		path := filepath.Join(dir, c.file)
		content, err := os.ReadFile(path)
		must(t, errors.Join(err, os.WriteFile(path, c.damage(content), 0o666)))
		_, err = result.Open(dir)
		if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.file) {
			t.Errorf("%s: got %v, want %q", c.file, err, c.want)
		}
	}
	if _, err := result.Open(t.TempDir()); !errors.Is(err, fs.ErrNotExist) || !errors.Is(err, fault.ErrBadInput) {
		t.Errorf("an empty folder: %v", err)
	}
}

func TestQuotedFieldsReadBackAsInput(t *testing.T) {
	ids := []string{" a", "a\u00a0", `"a"`, `a"b`, "a\tb", "a, b"}
	text := []byte("source\ttarget\n")
	for _, id := range ids {
		text = append(result.AppendField(text, []byte(id)), "\t1\n"...)
	}
	path := filepath.Join(t.TempDir(), "e.tsv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	var got []string
	err := input.ReadEdges(path, input.Options{}, func(e input.Edge) error { got = append(got, string(e.From)); return nil })
	if err != nil || !slices.Equal(got, ids) {
		t.Errorf("got %q, %v", got, err)
	}
}
