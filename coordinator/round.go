package coordinator

import (
	"math"

	"github.com/hetvec/hetvec/partition"
)

const (
	// roundsPerWorker in a stage trades traffic, which rises with it, against staleness.
	roundsPerWorker = 30
	// maxTokensPerNode is where traffic no longer counts, and a longer round is only staler.
	maxTokensPerNode = 128
	// maxThreadTokens keeps a round to seconds, since a checkpoint waits for those in hand.
	maxThreadTokens = 1 << 23
	// maxRoundUnits keeps a lease within a message header.
	maxRoundUnits = 1 << 16
)

// roundUnits sizes the next round of a stage that has left units to hand out.
// tokens, unless 0, is the size that the user asked for.
func roundUnits(plan *partition.Plan, left, workers, threads, tokens int) int {
	units := float64(plan.Units())
	unitTokens := plan.Work / units
	longest := maxThreadTokens * float64(threads) / unitTokens
	size := min(units/float64(roundsPerWorker*workers), longest)
	if tokens > 0 {
		size = float64(tokens) / unitTokens
	} else if workers > 1 {
		size *= resize(plan.Work/float64(roundsPerWorker*workers*plan.Nodes), 1-float64(left)/units)
		size = min(size, longest, maxTokensPerNode*float64(plan.Nodes)/unitTokens)
	}
	if workers > 1 {
		// Each worker holds two rounds. Shrinking ones let all finish together.
		size = min(size, max(float64(left)/float64(2*workers), size/4))
	}
	if plan.Stage.MaxRoundUnits > 0 {
		size = min(size, float64(plan.Stage.MaxRoundUnits))
	}
	return int(math.Ceil(min(size, maxRoundUnits)))
}

// resize scales a round by the tokens that it would have for each node.
//
// With few, rows are seldom reused within a round of any size, so more exchanges cost little.
// They help most at the start, when workers that are left alone grow their vectors in unrelated
// directions. With many, every row travels in every round, so a longer one saves in proportion.
func resize(tokensPerNode, progress float64) float64 {
	sparse, dense := 1/(1+math.Pow(tokensPerNode/2.5, 4)), 1/(1+math.Pow(20/tokensPerNode, 4))
	return 1 - sparse + sparse*math.Sqrt(0.003+0.8*progress) + dense/2
}
