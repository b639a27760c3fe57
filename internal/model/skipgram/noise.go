package skipgram

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

// noise is the distribution of negatives. A context's negatives come from its own class:
// its node type for metapath2vec++, and all rows otherwise.
type noise struct {
	classes []class
	// hubs are the commonest rows, the very commonest first.
	hubs []hub
}

// class is the rows from first to the next class.
type class struct {
	first  uint32
	tokens float64
	table  rng.Alias
}

// newNoise weighs rows by count^0.75, within classes that begin at the given rows.
func newNoise(counts, firsts []uint32) noise {
	var n noise
	var tokens float64
	weights := make([]float32, len(counts))
	for i, first := range firsts {
		end := uint32(len(counts))
		if i+1 < len(firsts) {
			end = firsts[i+1]
		}
		c := class{first: first}
		for row := first; row < end; row++ {
			root := math.Sqrt(float64(counts[row]))
			weights[row] = float32(root * math.Sqrt(root))
			c.tokens += float64(counts[row])
		}
		if c.tokens > 0 {
			c.table = rng.NewAlias(weights[first:end])
		}
		n.classes, tokens = append(n.classes, c), tokens+c.tokens
	}
	n.hubs = findHubs(counts, tokens)
	return n
}

// roundNoise draws from the rows that a round pulls anyway, so negatives cost no traffic.
func roundNoise(block *model.Block, round []*model.Batch, firstNodes []uint32) noise {
	counts := make([]uint32, len(block.Nodes))
	for _, batch := range round {
		for _, row := range batch.Nodes {
			counts[row]++
		}
	}
	firsts := make([]uint32, len(firstNodes))
	for i, node := range firstNodes {
		row, _ := slices.BinarySearch(block.Nodes, node)
		firsts[i] = uint32(row)
	}
	return newNoise(counts, firsts)
}

// classOf has no branch on row, which the processor could not predict.
func (n *noise) classOf(row uint32) (index uint32) {
	for i := 1; i < len(n.classes); i++ {
		index += (n.classes[i].first - 1 - row) >> 31
	}
	return index
}

// allot shares at least total negatives among the classes in proportion to their tokens, so
// that each negative carries about the same weight. It returns each negative's class.
func (n *noise) allot(total int) (slots []uint32) {
	given := make([]float64, len(n.classes))
	for {
		// Webster's method, after one for every class that occurs.
		best, bestClaim := -1, 0.0
		for i, c := range n.classes {
			claim := c.tokens / (given[i] + 0.5)
			if c.tokens > 0 && given[i] == 0 {
				claim = math.Inf(1)
			}
			if claim > bestClaim {
				best, bestClaim = i, claim
			}
		}
		if best < 0 || len(slots) >= total && given[best] > 0 {
			return slots
		}
		given[best]++
		slots = append(slots, uint32(best))
	}
}
