package bine

import "math"

const (
	hitsRounds = 100
	// Centrality only decides a whole number of walks, so this is ample.
	hitsTolerance = 1e-6
)

// centrality is each node's HITS authority, scaled to [0, 1] on each side.
//
// It uses power iteration: a bipartite graph's top singular value is repeated, so an SVD has
// no unique answer.
func centrality(b *bipartite) []float64 {
	score := make([]float64, b.nodes())
	for _, user := range b.members[users] {
		score[user] = 1
	}
	next := make([]float64, max(len(b.members[users]), len(b.members[items])))
	for range hitsRounds {
		if max(gather(b, items, score, next), gather(b, users, score, next)) < hitsTolerance {
			break
		}
	}
	for _, members := range b.members {
		stretch(score, members)
	}
	return score
}

// gather sets one side's scores to the weighted sum of their neighbours', with the largest
// scaled to 1, and returns the largest change.
func gather(b *bipartite, side int, score, next []float64) (change float64) {
	peak := 0.0
	for i, node := range b.members[side] {
		neighbours, weights := b.edgesOf(node)
		sum := 0.0
		for j, neighbour := range neighbours {
			// The conversion forbids a fused multiply-add, so that all machines derive one plan.
			sum += float64(float64(weights[j]) * score[neighbour])
		}
		if next[i] = sum; sum > peak {
			peak = sum
		}
	}
	for i, node := range b.members[side] {
		scaled := next[i] / peak
		if moved := math.Abs(scaled - score[node]); moved > change {
			change = moved
		}
		score[node] = scaled
	}
	return change
}

// stretch maps scores whose largest is 1 onto [0, 1], or to 0 if they are all equal.
func stretch(score []float64, members []uint32) {
	low := 1.0
	for _, node := range members {
		low = min(low, score[node])
	}
	for _, node := range members {
		if 1-low < hitsTolerance {
			score[node] = 0
		} else {
			score[node] = (score[node] - low) / (1 - low)
		}
	}
}

// walkCounts is how many walks each node starts in a pass.
func walkCounts(b *bipartite, fewest, most int) []uint32 {
	score, counts := centrality(b), make([]uint32, b.nodes())
	for _, members := range b.members {
		for _, node := range members {
			counts[node] = uint32(max(int(math.Ceil(float64(most)*score[node])), fewest))
		}
	}
	return counts
}
