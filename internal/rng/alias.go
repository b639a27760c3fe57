package rng

import (
	"math"

	"github.com/hetvec/hetvec/internal/alloc"
)

// Alias is Walker's table: it draws an index in proportion to its weight in constant time.
type Alias []AliasSlot

// AliasSlot keeps its own index with probability keep / 2^32, and otherwise gives other.
type AliasSlot struct{ keep, other uint32 }

// NewAlias builds the table for weights, of which at least one must be positive.
func NewAlias(weights []float32) Alias {
	table := Alias(alloc.Slice[AliasSlot](len(weights), len(weights)))
	table.Fill(weights)
	return table
}

// Fill rebuilds the table, which must be as long as weights, without allocating.
func (a Alias) Fill(weights []float32) {
	total, heaviest := 0.0, 0
	for i, weight := range weights {
		total += float64(weight)
		if weight > weights[heaviest] {
			heaviest = i
		}
	}
	scale := float64(len(weights)) / total
	share := func(i int) float64 { return float64(weights[i]) * scale }
	nextDonor := func(i int) int {
		for i < len(a) && share(i) < 1 {
			i++
		}
		return i
	}
	// Slots that rounding leaves without a donor must still never yield a weight of zero.
	for i := range a {
		a[i] = AliasSlot{0, uint32(i)}
		if weights[i] == 0 {
			a[i].other = uint32(heaviest)
		}
	}
	donor := nextDonor(0)
	if donor == len(a) {
		return
	}
	left := share(donor)
	for i := range a {
		if share(i) >= 1 {
			continue
		}
		for needy, has := i, share(i); has < 1; has = left {
			if needy == donor {
				next := nextDonor(donor + 1)
				if next == len(a) {
					break
				}
				donor, left = next, share(next)
			}
			a[needy] = AliasSlot{uint32(max(has, 0) * math.MaxUint32), uint32(donor)}
			needy, left = donor, left-(1-has)
		}
	}
}

// Pick turns 64 random bits into an index.
func (a Alias) Pick(random uint64) uint32 { return a.choose(Split(random, uint32(len(a)))) }

// A Cursor draws from one slot after another. Each index alone has the table's distribution,
// and a run of them shares a cache miss.
type Cursor struct {
	table Alias
	slot  uint32
}

// Cursor starts at a random slot.
func (a Alias) Cursor(random *Stream) Cursor { return Cursor{a, random.Below(uint32(len(a)))} }

// Next turns 32 random bits into an index.
func (c *Cursor) Next(coin uint32) uint32 {
	if c.slot++; c.slot == uint32(len(c.table)) {
		c.slot = 0
	}
	return c.table.choose(c.slot, coin)
}

// choose has no branch, whose misprediction would stop later cache misses overlapping.
func (a Alias) choose(index, coin uint32) uint32 {
	slot := a[index]
	kept := uint32((uint64(coin) - uint64(slot.keep)) >> 32)
	return slot.other ^ (slot.other^index)&kept
}
