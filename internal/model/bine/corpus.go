package bine

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/rng"
)

// Each end of an edge has a neighbour, a weight and two alias slots. Half of a node is its buckets.
const corpusBytesPerEdge, corpusBytesPerNode = 48, 64

// corpus is all that sampling and training read. It never changes once built.
type corpus struct {
	*bipartite
	factors
	window, maxLength int
	stop, walkTokens  float32
	// walkNegatives and edgeNegatives are how many negatives count against an observed pair.
	walkNegatives, edgeNegatives int

	// The rest is empty if the walks have no weight.
	steps *stepper
	// walks is how many each node starts in a pass, on average.
	walks []float32
	// One of buckets and frequencies chooses the walks' negatives.
	buckets     []buckets
	frequencies [sides]rng.Alias
}

func newCorpus(b *bipartite, s *config.Settings, f factors) *corpus {
	c := &corpus{
		bipartite: b, factors: f, window: s.Window, maxLength: s.Length, walkNegatives: s.Negatives,
		stop: float32(s.BiNE.Stop), walkTokens: meanTokens(s.BiNE.Stop, s.Length),
	}
	if s.BiNE.Objective == config.RankingObjective {
		c.edgeNegatives = s.Negatives
		damp(b.weights)
	}
	if f.walks == [sides]float32{} {
		return c
	}
	c.steps = newStepper(b)
	c.allotWalks(walkCounts(b, s.BiNE.MinWalks, s.Walks))
	if s.BiNE.NegativeSampling == config.LSHNegatives {
		c.buckets = hashBuckets(b, s.Seed)
	} else {
		c.frequencies = [sides]rng.Alias{frequencyTable(b, users), frequencyTable(b, items)}
	}
	return c
}

// allotWalks thins each side's walks evenly until a pass has no more tokens of that side than
// edges. In the paper an edge trains one window of each end; this keeps that balance, and
// keeps a pass linear in the edges however many nodes are central.
func (c *corpus) allotWalks(counts []uint32) {
	c.walks = make([]float32, c.nodes())
	for side, members := range c.members {
		total := 0.0
		for _, node := range members {
			if c.factors.walks[side] > 0 && !c.steps.stranded[node] {
				c.walks[node] = float32(counts[node])
				total += float64(counts[node])
			}
		}
		share := float32(min(1, float64(len(c.neighbours)/2)/(total*float64(c.walkTokens))))
		for _, node := range members {
			c.walks[node] *= share
		}
	}
}

// meanTokens is the expected length of a walk, counting as empty one that stops at its start.
func meanTokens(stop float64, maxLength int) float32 {
	mean, reached := 1-stop, 1.0
	for range maxLength - 1 {
		reached *= 1 - stop
		mean += reached
	}
	return float32(mean)
}

// damp replaces each weight by the fourth root of its ratio to the geometric mean, kept within
// a factor of maxDamped. The order of the weights survives, but their unit does not matter,
// and no edge can take a step that throws its ends off.
func damp(weights []float32) {
	const maxDamped = 4
	if slices.Min(weights) == slices.Max(weights) {
		for i := range weights {
			weights[i] = 1
		}
		return
	}
	logSum := 0.0
	for _, weight := range weights {
		logSum += math.Log(float64(weight))
	}
	typical := math.Exp(logSum / float64(len(weights)))
	for i, weight := range weights {
		weights[i] = min(max(float32(math.Sqrt(math.Sqrt(float64(weight)/typical))), 1.0/maxDamped), maxDamped)
	}
}

// frequencyTable draws from a side by weighted degree to the power 0.75, as LINE does.
func frequencyTable(b *bipartite, side int) rng.Alias {
	frequencies := make([]float32, len(b.members[side]))
	for i, node := range b.members[side] {
		_, weights := b.edgesOf(node)
		total := 0.0
		for _, weight := range weights {
			total += float64(weight)
		}
		frequencies[i] = float32(math.Pow(total, 0.75))
	}
	return rng.NewAlias(frequencies)
}

// work is the tokens that a pass is expected to sample from node. An edge is one, and belongs to its user.
func (c *corpus) work(node uint32) (tokens float32) {
	if c.side(node) == users {
		tokens = float32(c.degree(node))
	}
	if c.walks != nil {
		tokens += float32(c.walks[node] * c.walkTokens) // unfused, as in gather
	}
	return tokens
}
