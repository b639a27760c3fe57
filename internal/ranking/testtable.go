package ranking

import (
	"context"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input"
)

// ReadTest reads a table of held-out edges, or only the named relation of it. Edges within one
// type are directed if train's are.
func ReadTest(ctx context.Context, path, relation string, options input.Options, train *graph.Graph) (*graph.Graph, error) {
	var b graph.Builder
	var kind *input.Kind
	var names []string
	var index, from, to int
	err := input.ReadEdges(path, options, func(e input.Edge) error {
		if !slices.Contains(names, e.Relation) {
			names = append(names, e.Relation)
		}
		if relation != "" && e.Relation != relation {
			return nil
		}
		if e.Kind != kind {
			kind, from, to = e.Kind, b.Type(e.FromType), b.Type(e.ToType)
			index = b.Relation(e.Relation, from, to, from == to && directedWithin(train, e.FromType))
		}
		b.WeightedEdge(index, b.Node(from, e.From), b.Node(to, e.To), e.Weight)
		return ctx.Err()
	})
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, fault.BadInput("%s has no edges", path)
	case kind == nil || relation == "" && len(names) > 1:
		return nil, fault.BadInput("choose a relation of %s with --relation; it has %s", path, strings.Join(names, ", "))
	}
	return b.Build()
}

func directedWithin(g *graph.Graph, typeName string) bool {
	t := findType(g, typeName)
	return slices.ContainsFunc(g.Relations, func(r graph.Relation) bool { return r.From == t && r.To == t && r.Directed })
}
