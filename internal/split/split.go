// Package split holds edges out of a graph, so that a model can be tested on pairs of nodes
// that nothing it was trained on joins.
package split

import (
	"iter"
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/rng"
)

// edge is one row of a relation's table.
type edge struct {
	from, to uint32
	// position locates the edge in the Neighbours and Weights of its first type.
	position uint32
}

// edges yields each edge of a relation once, by its first node and then its second.
func edges(g *graph.Graph, relation int) iter.Seq[edge] {
	r := g.Relations[relation]
	view := g.Types[r.From].Along(relation, false)
	listedTwice := r.From == r.To && !r.Directed
	return func(yield func(edge) bool) {
		for from := view.First; from < view.First+view.Count; from++ {
			for position, end := view.Span(from); position < end; position++ {
				to := view.Neighbours[position]
				if (!listedTwice || to >= from) && !yield(edge{from, to, position}) {
					return
				}
			}
		}
	}
}

// holdout is a set of pairs of nodes, in no order, each of which one relation joins.
type holdout struct {
	view graph.Adjacency
	// held runs beside the view's Neighbours. It marks one edge for each pair.
	held []bool
}

// choose picks the given share of a relation's pairs, each equally likely.
func choose(g *graph.Graph, relation int, share float64, seed uint64) (*holdout, error) {
	r := g.Relations[relation]
	h := &holdout{view: g.Types[r.From].Along(relation, false)}
	h.held = make([]bool, len(h.view.Neighbours))
	var left uint32
	for e := range edges(g, relation) {
		if h.standsForPair(e) {
			left++
		}
	}
	wanted := uint32(math.Round(share * float64(left)))
	if wanted == 0 || wanted == left {
		return nil, fault.BadInput("--share %v of the %d pairs in %s leaves one side of the split empty", share, left, r.Name)
	}
	random := rng.New(seed)
	for e := range edges(g, relation) {
		if !h.standsForPair(e) {
			continue
		}
		if random.Below(left) < wanted {
			h.held[e.position] = true
			wanted--
		}
		left--
	}
	return h, nil
}

// standsForPair is true of one edge between any two nodes, and of no loop.
func (h *holdout) standsForPair(e edge) bool {
	if e.from < e.to {
		return true
	}
	_, reversed := h.find(e.to, e.from)
	return !reversed
}

func (h *holdout) find(from, to uint32) (position int, found bool) {
	if from-h.view.First >= h.view.Count {
		return 0, false
	}
	begin, _ := h.view.Span(from)
	position, found = slices.BinarySearch(h.view.Of(from), to)
	return int(begin) + position, found
}

// holds reports whether the pair that e joins is held out.
func (h *holdout) holds(e edge) bool {
	if position, found := h.find(e.from, e.to); found && h.held[position] {
		return true
	}
	position, found := h.find(e.to, e.from)
	return found && h.held[position]
}
