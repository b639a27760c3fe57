// Package graphtest writes small graphs as text, for tests.
package graphtest

import (
	"cmp"
	"strconv"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/graph"
)

// Parse builds a graph from lines of the form
//
//	type:id type:id [weight] [@relation]
//
// The relation defaults to from_to, and a trailing > on it makes it directed. A line with
// a single type:id adds a node.
func Parse(t testing.TB, text string) *graph.Graph {
	t.Helper()
	var b graph.Builder
	node := func(word string) (string, int, uint32) {
		name, id, found := strings.Cut(word, ":")
		if !found {
			t.Fatalf("%q is not type:id", word)
		}
		return name, b.Type(name), b.Node(b.Type(name), []byte(id))
	}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		fromName, fromType, from := node(words[0])
		if len(words) == 1 {
			continue
		}
		toName, toType, to := node(words[1])
		name, directed := "", false
		if last, named := strings.CutPrefix(words[len(words)-1], "@"); named {
			name, directed = strings.CutSuffix(last, ">")
			words = words[:len(words)-1]
		}
		relation := b.Relation(cmp.Or(name, fromName+"_"+toName), fromType, toType, directed)
		if len(words) == 2 {
			b.Edge(relation, from, to)
			continue
		}
		weight, err := strconv.ParseFloat(words[2], 32)
		if err != nil {
			t.Fatal(err)
		}
		b.WeightedEdge(relation, from, to, float32(weight))
	}
	g, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// Name returns a node's type:id.
func Name(g *graph.Graph, node uint32) string {
	t := &g.Types[g.TypeOf(node)]
	return t.Name + ":" + string(t.IDs.At(int(node-t.First)))
}

// Node returns the number of the node written as type:id, and panics if there is none.
func Node(g *graph.Graph, name string) uint32 {
	for node := range uint32(g.Nodes()) {
		if Name(g, node) == name {
			return node
		}
	}
	panic("no node " + name)
}
