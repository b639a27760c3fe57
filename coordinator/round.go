package coordinator

import (
	"math"

	"github.com/hetvec/hetvec/partition"
)

const (
	// roundsPerWorker in a stage trades traffic, which rises with it, against staleness.
	roundsPerWorker = 30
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
	size := min(units/float64(roundsPerWorker*workers), maxThreadTokens*float64(threads)/unitTokens)
	if tokens > 0 {
		size = float64(tokens) / unitTokens
	}
	if workers > 1 {
		// Each worker holds two rounds. Shrinking ones let all finish together.
		size = min(size, max(float64(left)/float64(2*workers), size/8))
	}
	if plan.Stage.MaxRoundUnits > 0 {
		size = min(size, float64(plan.Stage.MaxRoundUnits))
	}
	return int(math.Ceil(min(size, maxRoundUnits)))
}
