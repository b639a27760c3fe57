package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/result/resulttest"
)

// awkward returns a result whose last node, alone of its type, is untrained, and the others.
func awkward(t *testing.T) (*result.Result, []resulttest.Node) {
	var nodes []resulttest.Node
	for i, text := range resulttest.AwkwardText {
		nodes = append(nodes, resulttest.Node{Type: "odd: type", ID: text, Name: text, Vector: []float32{float32(i) / 3, -1e-12}})
	}
	return resulttest.New(t, append(nodes, resulttest.Node{Type: "unreached", ID: "x", Vector: []float32{0, 0}})), nodes
}

func exported(t *testing.T, r *result.Result, format, fileInside string) []byte {
	t.Helper()
	rows, _, err := r.TrainedRows()
	path := filepath.Join(t.TempDir(), "new", "out")
	for range 2 { // the second replaces the first
		err = errors.Join(err, Write(t.Context(), r, rows, format, path))
	}
	content, readErr := os.ReadFile(filepath.Join(path, fileInside))
	if entries, _ := os.ReadDir(filepath.Dir(path)); err != nil || readErr != nil || len(entries) != 1 {
		t.Fatal(err, readErr, entries)
	}
	return content
}

func lines(content []byte) []string {
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
}

func checkKey(t *testing.T, key string, want resulttest.Node) {
	t.Helper()
	typeName, id, _ := strings.Cut(key, ":")
	typeName, _ = url.PathUnescape(typeName)
	if id, _ = url.PathUnescape(id); typeName != want.Type || id != want.ID {
		t.Errorf("the key %q does not give back %q", key, want.ID)
	}
}

func checkValues(t *testing.T, texts []string, want []float32) {
	t.Helper()
	if !slices.EqualFunc(texts, want, func(text string, value float32) bool {
		parsed, err := strconv.ParseFloat(text, 32)
		return err == nil && float32(parsed) == value
	}) {
		t.Errorf("got %q, want %v", texts, want)
	}
}

func TestWord2vecText(t *testing.T) {
	r, nodes := awkward(t)
	got := lines(exported(t, r, "word2vec", ""))
	if got[0] != fmt.Sprint(len(nodes), 2) || len(got) != 1+len(nodes) {
		t.Fatalf("the header is %q over %d lines", got[0], len(got))
	}
	for i, node := range nodes {
		fields := strings.Fields(got[1+i])
		checkKey(t, fields[0], node)
		checkValues(t, fields[1:], node.Vector)
	}
}

func TestWord2vecBinary(t *testing.T) {
	r, nodes := awkward(t)
	_, rest, _ := bytes.Cut(exported(t, r, "word2vec-binary", ""), []byte("\n"))
	for _, node := range nodes {
		key, values, _ := bytes.Cut(rest, []byte(" "))
		checkKey(t, string(key), node)
		var ok bool
		if rest, ok = bytes.CutPrefix(values, append(alloc.Cast[byte](node.Vector), '\n')); !ok {
			t.Fatalf("%q has the wrong vector", key)
		}
	}
	if len(rest) > 0 {
		t.Errorf("%q is left over", rest)
	}
}

func TestTableKeepsOrderAcrossChunks(t *testing.T) {
	nodes := make([]resulttest.Node, 400)
	for i := range nodes {
		nodes[i] = resulttest.Node{Type: "a", ID: strconv.Itoa(i), Name: `"`, Vector: slices.Repeat([]float32{float32(i + 1)}, 2000)}
	}
	got := lines(exported(t, resulttest.New(t, nodes), "tsv", ""))
	if !strings.HasPrefix(got[0], "type\tid\tname\tv0\tv1\t") {
		t.Errorf("the header is %.30q", got[0])
	}
	for i, node := range nodes {
		fields := strings.Split(got[1+i], "\t")
		if !slices.Equal(fields[:3], []string{"a", node.ID, `""""`}) {
			t.Fatalf("row %d is %q", i, fields[:3])
		}
		checkValues(t, fields[3:], node.Vector)
	}
}

func TestParquet(t *testing.T) {
	r, nodes := awkward(t)
	content := exported(t, r, "parquet", "")
	got, err := parquet.Read[parquetRow](bytes.NewReader(content), int64(len(content)))
	if err != nil || !slices.EqualFunc(got, nodes, func(a parquetRow, b resulttest.Node) bool {
		return a.Type == b.Type && a.ID == b.ID && a.Name == b.Name && slices.Equal(a.Vector, b.Vector)
	}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestProjector(t *testing.T) {
	r, nodes := awkward(t)
	metadata, vectors := lines(exported(t, r, "projector", projectorMetadata)), lines(exported(t, r, "projector", projectorVectors))
	for i, node := range nodes {
		fields := strings.Split(metadata[1+i], "\t")
		if name, _ := url.PathUnescape(fields[0]); name != node.Name || len(fields) != 3 {
			t.Fatalf("row %d is %q", i, fields)
		}
		checkKey(t, fields[2], node)
		checkValues(t, strings.Split(vectors[i], "\t"), node.Vector)
	}
}

func TestAFailedExportLeavesTheFolderAsItWas(t *testing.T) {
	r, _ := awkward(t)
	dir := t.TempDir()
	precious := filepath.Join(dir, projectorVectors)
	if err := os.WriteFile(precious, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range Formats {
		for _, path := range []string{precious, filepath.Join(dir, "new")} {
			if Write(cancelled, r, []int{0}, format, path) == nil {
				t.Errorf("%s ignored the cancellation", format)
			}
		}
		if err := Write(t.Context(), r, []int{0}, format, dir); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("%s over a folder in use: %v", format, err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if content, _ := os.ReadFile(precious); string(content) != "mine" || len(entries) != 1 {
		t.Errorf("the folder holds %v, with %q", entries, content)
	}
}
