// Package walk samples random walks, guided by metapaths or not.
package walk

import (
	"math"

	"github.com/hetvec/hetvec/internal/alloc"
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
	step.alias = alloc.Slice[rng.AliasSlot](len(view.Weights), len(view.Weights))
	for node := view.First; node < view.First+view.Count; node++ {
		if begin, end := view.Span(node); begin < end {
			step.alias[begin:end].Fill(view.Weights[begin:end])
		}
	}
	return step
}

func pickEdge(alias rng.Alias, begin, end uint32, random uint64) uint32 {
	if alias != nil {
		return begin + alias[begin:end].Pick(random)
	}
	index, _ := rng.Split(random, end-begin)
	return begin + index
}

// deadEnd stands for the neighbour of a node that has none.
const deadEnd = math.MaxUint32

// advance replaces each of up to interleaved nodes by a neighbour, or by deadEnd. Its loops are
// short and their loads independent, so that many cache misses are in flight together.
func (s *Step) advance(nodes []uint32, stream *rng.Stream) (stuck bool) {
	var ends [interleaved]uint32
	begins, closes, first, links := s.Offsets[s.Low:], s.Offsets[s.High:], s.First, len(s.Links)
	for i, node := range nodes {
		row := int(node-first) * links
		nodes[i], ends[i%interleaved] = begins[row], closes[row]
	}
	alias, random := s.alias, *stream
	for i, begin := range nodes {
		if end := ends[i%interleaved]; begin < end {
			nodes[i] = pickEdge(alias, begin, end, random.Uint64())
		} else {
			nodes[i], stuck = deadEnd, true
		}
	}
	*stream = random
	neighbours := s.Neighbours
	for i, edge := range nodes {
		if int(edge) < len(neighbours) {
			nodes[i] = neighbours[edge]
		}
	}
	return stuck
}
