package bine

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/rng"
)

// stepper moves from x to another node y of the same side, with probability in proportion to
// the sum over their shared neighbours k of w(x,k)·w(k,y). That is a step on the projected
// graph W·Wᵀ without its diagonal, taken as two hops so that the projection, which is
// quadratic in a hub's degree, is never built.
type stepper struct {
	*bipartite
	// outward runs beside neighbours. It picks k by w(x,k) times the weight of k's other edges.
	outward rng.Alias
	// lighter runs beside neighbours. It picks y by w(k,y) among all but k's heaviest edge.
	lighter  rng.Alias
	heaviest []heaviestEdge
	// stranded nodes share no neighbour with any other.
	stranded []bool
}

type heaviestEdge struct {
	to uint32
	// share is the edge's part of its node's weight, out of 2^32.
	share uint32
}

func newStepper(b *bipartite) *stepper {
	s := &stepper{
		bipartite: b,
		outward:   make(rng.Alias, len(b.neighbours)),
		lighter:   make(rng.Alias, len(b.neighbours)),
		heaviest:  make([]heaviestEdge, b.nodes()),
		stranded:  make([]bool, b.nodes()),
	}
	totals := make([]weightTotals, b.nodes())
	var scratch []float32
	for _, node := range slices.Concat(b.members[:]...) {
		scratch = slices.Grow(scratch[:0], b.degree(node))[:b.degree(node)]
		totals[node] = s.fillLighter(node, scratch)
	}
	for _, node := range slices.Concat(b.members[:]...) {
		s.fillOutward(node, totals, scratch[:b.degree(node)])
	}
	return s
}

// weightTotals keeps a node's heaviest weight apart, since subtracting it from a sum could
// cancel all the others.
type weightTotals struct {
	heaviest   uint32
	heavy      float32
	allButThat float64
}

func (t weightTotals) without(neighbour uint32, weight float32) float64 {
	if neighbour == t.heaviest {
		return t.allButThat
	}
	return t.allButThat + float64(t.heavy-weight)
}

func (s *stepper) fillLighter(node uint32, scratch []float32) weightTotals {
	neighbours, weights := s.edgesOf(node)
	top := slices.Index(weights, slices.Max(weights))
	totals := weightTotals{heaviest: neighbours[top], heavy: weights[top]}
	copy(scratch, weights)
	scratch[top] = 0
	for _, weight := range scratch {
		totals.allButThat += float64(weight)
	}
	share := float64(totals.heavy) / (float64(totals.heavy) + totals.allButThat)
	s.heaviest[node] = heaviestEdge{totals.heaviest, uint32(share * math.MaxUint32)}
	if len(neighbours) > 1 {
		s.table(s.lighter, node).Fill(scratch)
	}
	return totals
}

func (s *stepper) fillOutward(node uint32, totals []weightTotals, scratch []float32) {
	neighbours, weights := s.edgesOf(node)
	onward := func(i int) float64 { return float64(weights[i]) * totals[neighbours[i]].without(node, weights[i]) }
	sum := 0.0
	for i := range neighbours {
		sum += onward(i)
	}
	if s.stranded[node] = sum == 0; s.stranded[node] {
		return
	}
	for i := range neighbours {
		scratch[i] = float32(onward(i) / sum)
	}
	s.table(s.outward, node).Fill(scratch)
}

func (s *stepper) table(all rng.Alias, node uint32) rng.Alias {
	return all[s.offsets[node]:s.offsets[node+1]]
}

func (s *stepper) pick(all rng.Alias, node uint32, random *rng.Stream) uint32 {
	return s.neighbours[s.offsets[node]+int(s.table(all, node).Pick(random.Uint64()))]
}

// next takes one step from a node that is not stranded. A step never reaches one that is.
func (s *stepper) next(from uint32, random *rng.Stream) uint32 {
	via := s.pick(s.outward, from, random)
	heaviest := s.heaviest[via]
	if heaviest.to == from {
		return s.pick(s.lighter, via, random)
	}
	// Any edge but the heaviest holds at most half the weight, so this takes two draws at most
	// on average, whatever the weights.
	for {
		if uint32(random.Uint64()) <= heaviest.share {
			return heaviest.to
		}
		if to := s.pick(s.lighter, via, random); to != from {
			return to
		}
	}
}
