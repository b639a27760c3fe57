package bine

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/alloc"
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
		outward:   alloc.Slice[rng.AliasSlot](len(b.neighbours), len(b.neighbours)),
		lighter:   alloc.Slice[rng.AliasSlot](len(b.neighbours), len(b.neighbours)),
		heaviest:  alloc.Slice[heaviestEdge](b.nodes(), b.nodes()),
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

// interleaved is how many walks step together, so that their cache misses overlap.
const interleaved = 128

// advance takes one step, in place, from each of up to interleaved nodes. None may be
// stranded, and a step never reaches one that is.
func (s *stepper) advance(nodes []uint32, random *rng.Stream) {
	var viaStore, endStore [interleaved]uint32
	var heaviest [interleaved]heaviestEdge
	vias, ends := viaStore[:len(nodes)], endStore[:len(nodes)]
	s.pick(s.outward, nodes, vias, random)
	s.pick(s.lighter, vias, ends, random)
	for i, via := range vias {
		heaviest[i] = s.heaviest[via]
	}
	for i, from := range nodes {
		// Any edge but the heaviest holds at most half the weight, so this takes at most two
		// draws on average, whatever the weights.
		for heaviest[i].to != from {
			if uint32(random.Uint64()) <= heaviest[i].share {
				ends[i] = heaviest[i].to
			}
			if ends[i] != from {
				break
			}
			ends[i] = s.neighbours[s.offsets[vias[i]]+int(s.table(s.lighter, vias[i]).Pick(random.Uint64()))]
		}
		nodes[i] = ends[i]
	}
}

// pick draws a neighbour of each node by its table in all. Its loops are short and their loads
// independent.
func (s *stepper) pick(all rng.Alias, nodes, picked []uint32, stream *rng.Stream) {
	var begins, ends [interleaved]int
	for i, node := range nodes {
		begins[i], ends[i] = s.offsets[node], s.offsets[node+1]
	}
	random := *stream
	for i := range nodes {
		begins[i] += int(all[begins[i]:ends[i]].Pick(random.Uint64()))
	}
	*stream = random
	for i := range nodes {
		picked[i] = s.neighbours[begins[i]]
	}
}
