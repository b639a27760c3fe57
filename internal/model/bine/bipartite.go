package bine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
)

// The sides of a bipartite graph. Users are the first column of its first relation.
const (
	users = iota
	items
	sides
)

// chooseSides views each side's neighbours by the named relation, or by every relation if
// name is empty. Direction is ignored.
func chooseSides(g *graph.Graph, name string) (views [sides]graph.Adjacency, err error) {
	chosen := slices.IndexFunc(g.Relations, func(r graph.Relation) bool { return r.Edges > 0 })
	if name != "" || chosen < 0 {
		if chosen, err = g.FindRelation(name); err != nil {
			return views, err
		}
	}
	first := g.Relations[chosen]
	if first.Edges == 0 {
		return views, fault.BadInput("relation %s has no edges", first.Name)
	}
	for i, r := range g.Relations {
		if i == chosen || name == "" && r.Edges > 0 {
			if err := checkBipartite(g, first, r); err != nil {
				return views, err
			}
		}
	}
	from, to := &g.Types[first.From], &g.Types[first.To]
	if name != "" {
		return [sides]graph.Adjacency{from.Along(chosen, false), to.Along(chosen, first.Directed)}, nil
	}
	return [sides]graph.Adjacency{from.BothWays(), to.BothWays()}, nil
}

func checkBipartite(g *graph.Graph, first, r graph.Relation) error {
	joins := func(r graph.Relation) string {
		return fmt.Sprintf("%s joins %s to %s", r.Name, g.Types[r.From].Name, g.Types[r.To].Name)
	}
	var problem string
	switch {
	case len(g.Types) == 1:
		return fault.BadInput("bine needs a bipartite graph, but relation %s; if its columns are users and items, say so in the header or with --types user,item", joins(r))
	case r.From == r.To:
		problem = joins(r)
	case !r.Parallels(first):
		problem = joins(r) + " while " + joins(first)
	default:
		return nil
	}
	return fault.BadInput("bine needs a bipartite graph, but relation %s; choose a relation between two types with --relation (the graph has %s)",
		problem, g.RelationNames())
}

// measure counts the edges and the nodes that have any. A pair counts once for each relation.
func measure(views [sides]graph.Adjacency) (nodes, edges int) {
	for _, view := range views {
		for node := range view.Count {
			degree := view.Degree(view.First + node)
			nodes, edges = nodes+min(degree, 1), edges+degree
		}
	}
	return nodes, edges / 2
}

// bipartite is the graph that is trained: both sides in one symmetric CSR over the whole
// graph's node numbers, with each pair once.
type bipartite struct {
	// members lists each side's nodes that have an edge.
	members    [sides][]uint32
	userRange  struct{ first, count uint32 }
	offsets    []int
	neighbours []uint32
	weights    []float32
}

type edge struct {
	to     uint32
	weight float64
}

// newBipartite adds up the weights of a repeated pair.
func newBipartite(nodes int, views [sides]graph.Adjacency) *bipartite {
	b := &bipartite{offsets: alloc.Slice[int](nodes+1, nodes+1)}
	b.userRange.first, b.userRange.count = views[users].First, views[users].Count
	_, most := measure(views)
	b.neighbours, b.weights = alloc.Slice[uint32](0, 2*most), make([]float32, 0, 2*most)
	var edges []edge
	for node := range uint32(nodes) {
		side := b.side(node)
		if view := views[side]; node-view.First < view.Count && view.Degree(node) > 0 {
			b.members[side] = append(b.members[side], node)
			edges = distinctEdges(edges[:0], view, node)
			for _, e := range edges {
				b.neighbours, b.weights = append(b.neighbours, e.to), append(b.weights, float32(min(e.weight, math.MaxFloat32)))
			}
		}
		b.offsets[node+1] = len(b.neighbours)
	}
	return b
}

func distinctEdges(edges []edge, view graph.Adjacency, node uint32) []edge {
	begin, end := view.Span(node)
	for i := begin; i < end; i++ {
		weight := 1.0
		if view.Weights != nil {
			weight = float64(view.Weights[i])
		}
		edges = append(edges, edge{view.Neighbours[i], weight})
	}
	if view.High-view.Low > 1 {
		slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.to, b.to) })
	}
	distinct := edges[:1]
	for _, e := range edges[1:] {
		if last := &distinct[len(distinct)-1]; last.to == e.to {
			last.weight += e.weight
		} else {
			distinct = append(distinct, e)
		}
	}
	return distinct
}

func (b *bipartite) nodes() int { return len(b.offsets) - 1 }

func (b *bipartite) side(node uint32) int {
	if node-b.userRange.first < b.userRange.count {
		return users
	}
	return items
}

func (b *bipartite) degree(node uint32) int { return b.offsets[node+1] - b.offsets[node] }

// edgesOf returns node's neighbours, ascending, and their weights.
func (b *bipartite) edgesOf(node uint32) ([]uint32, []float32) {
	begin, end := b.offsets[node], b.offsets[node+1]
	return b.neighbours[begin:end], b.weights[begin:end]
}
