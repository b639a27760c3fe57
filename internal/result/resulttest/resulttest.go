// Package resulttest makes results for tests without training.
package resulttest

import (
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
)

// Node is one row of a result. Nodes of a type must be adjacent.
type Node struct {
	Type, ID, Name string
	Vector         []float32
}

// AwkwardText is ids and names that formats tend to lose or confuse.
var AwkwardText = []string{
	"plain", "007", "7", "NA", "nan", " lead", "trail ", "two words", "two%20words", "two_words", "tab\there",
	"line\nfeed", "cr\rhere", "crlf\r\nhere", `"`, `"quoted"`, `in"side`, `back\slash`, "a:b", "#hash", "=1+1",
	"Müller", "数据", "no\u00a0break", "para\u2029graph", "</script><script>alert(1)</script>", "100%",
}

// Write leaves nodes in dir as the result of the given model. Context vectors are the negated vectors.
func Write(dir, modelName string, nodes []Node) error {
	g := new(graph.Graph)
	for row, node := range nodes {
		if row == 0 || node.Type != nodes[row-1].Type {
			g.Types = append(g.Types, graph.Type{Name: node.Type, First: uint32(row)})
		}
		t := &g.Types[len(g.Types)-1]
		t.Count++
		t.IDs.Append([]byte(node.ID))
		t.Names.Append([]byte(node.Name))
	}
	run := &result.Run{Settings: config.Settings{Model: modelName, Dim: len(nodes[0].Vector)}}
	return result.Write(dir, g, run, func(part model.Part, first uint32, dst kernel.Matrix) error {
		for i := range dst.Rows {
			copy(dst.Row(i), nodes[int(first)+i].Vector)
			if part == model.Context {
				kernel.Scale(dst.Row(i), -1)
			}
		}
		return nil
	})
}

// New returns an open result that lasts as long as the test.
func New(t testing.TB, nodes []Node) *result.Result {
	t.Helper()
	dir := t.TempDir()
	if err := Write(dir, config.Metapath2vec, nodes); err != nil {
		t.Fatal(err)
	}
	r, err := result.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}
