// Package walk samples random walks, guided by metapaths or not.
package walk

import (
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/rng"
)

// Step draws a neighbour, in proportion to edge weight, at the same cost for any degree.
type Step struct {
	graph.Adjacency
	// alias runs beside Neighbours, one table for each node. It is nil if weights are equal.
	alias rng.Alias
}

// NewStep prepares draws from the neighbours in view.
func NewStep(view graph.Adjacency) *Step {
	step := &Step{Adjacency: view}
	if view.Weights == nil {
		return step
	}
	step.alias = make(rng.Alias, len(view.Weights))
	for node := view.First; node < view.First+view.Count; node++ {
		if begin, end := view.Span(node); begin < end {
			step.alias[begin:end].Fill(view.Weights[begin:end])
		}
	}
	return step
}

// Next turns 64 random bits into a neighbour of node. It reports false at a dead end.
func (s *Step) Next(node uint32, random uint64) (uint32, bool) {
	begin, end := s.Span(node)
	if begin == end {
		return 0, false
	}
	return s.Neighbours[s.edge(begin, end, random)], true
}

func (s *Step) edge(begin, end uint32, random uint64) uint32 {
	if s.alias != nil {
		return begin + s.alias[begin:end].Pick(random)
	}
	index, _ := rng.Split(random, end-begin)
	return begin + index
}
