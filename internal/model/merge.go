package model

import "math"

// stiffness turns mass into the share of the way to its optimum that a row has gone.
const stiffness = 0.2

// Merge is how a worker's change to a row joins those of other workers:
//
//	merged = keep*shared + (trained - keep*start)
//	shared = (1-gain)*shared + gain*merged
//
// With no other worker that is the trained value. Changes to rare rows add up (keep and gain
// near 1). Those to busy rows must not, since every worker moved them to the same optimum:
// keep falls to 0, and gain decides between the latest value and an average.
type Merge struct{ averaging float32 }

// Merge returns the stage's rule for a number of workers.
func (s *Stage) Merge(writers int) Merge {
	if !s.Averaged || writers < 2 {
		return Merge{}
	}
	return Merge{0.7 * float32(math.Sqrt(float64(writers-1)))}
}

// Weights gives the rule's two weights for the mass that a worker put on a row.
func (m Merge) Weights(mass float32) (keep, gain float32) {
	keep = 1 / (1 + stiffness*mass)
	gone := 1 - keep
	return keep, 1 / (1 + m.averaging*gone*gone*gone)
}

// SharedRate is Rate for one of several workers. Each takes only a share of the steps on a busy
// row, so they begin with longer ones, and shorten them faster so as to end as quietly.
func (s *Stage) SharedRate(progress float64, writers int) float32 {
	if !s.Averaged || writers < 2 {
		return s.Rate(progress)
	}
	const maxBoost = 3
	boost := min(math.Sqrt(float64(writers)), maxBoost)
	return s.Rate(progress) * float32(boost*math.Pow(max(1-progress, 1e-4), (boost-1)/(maxBoost-1)))
}
