package report

import (
	"slices"

	"github.com/hetvec/hetvec/internal/rng"
)

// sampleEvenly takes up to size rows, ascending, in equal numbers from each group as far as its
// size allows. So a few venues all appear beside a million authors.
func sampleEvenly(groups [][]int, size int, random *rng.Stream) []int {
	slices.SortStableFunc(groups, func(a, b []int) int { return len(a) - len(b) })
	var rows []int
	for i, group := range groups {
		rows = append(rows, choose(group, (size-len(rows))/(len(groups)-i), random)...)
	}
	slices.Sort(rows)
	return rows
}

// choose draws count items, or all if there are fewer, keeping their order.
func choose[T any](items []T, count int, random *rng.Stream) []T {
	chosen := make([]T, 0, min(count, len(items)))
	for i, item := range items {
		if int(random.Below(uint32(len(items)-i))) < count-len(chosen) {
			chosen = append(chosen, item)
		}
	}
	return chosen
}
