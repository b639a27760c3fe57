// Package sgns feeds the tile kernel for every model that trains by negative sampling.
package sgns

import (
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// Pair holds one target's weight for each centre of a tile: positive for an observed pair,
// negative for a negative sample, zero for no term.
type Pair = [kernel.TileCentres]float32

const fullTargets = 8192

// Queue collects tiles between two parts of a block. One thread owns it.
type Queue struct {
	tiles            kernel.Tiles
	block            *model.Block
	centres, targets model.Part
	generation       int
}

// NewQueue returns a queue whose centres and targets are rows of the given parts.
func NewQueue(block *model.Block, centres, targets model.Part) *Queue {
	// A worker makes queues for every round, and growing them would leave several times the garbage.
	const room = fullTargets + fullTargets/4
	tiles := kernel.Tiles{Targets: make([]uint32, 0, room), Weights: make([]Pair, 0, room/4)}
	return &Queue{tiles: tiles, block: block, centres: centres, targets: targets, generation: 1}
}

// Add appends a tile with room for count targets, which the caller must fill. The weights
// start as zeros. Repeat a row where there are too few centres, and give it no weight.
func (q *Queue) Add(centres [kernel.TileCentres]uint32, count int) (targets []uint32, weights []Pair) {
	first := len(q.tiles.Weights)
	q.tiles.Weights = append(q.tiles.Weights, make([]Pair, padded(count))...)
	return q.add(&centres, count, first), q.tiles.Weights[first:][:count]
}

// Queued names a tile, for as long as it is in the queue. The zero value names none.
type Queued struct {
	generation, firstWeight int
}

// Last names the tile that Add has just appended.
func (q *Queue) Last() Queued {
	return Queued{q.generation, int(q.tiles.Tiles[len(q.tiles.Tiles)-1].FirstWeight)}
}

// Holds reports whether a tile has yet to be trained.
func (q *Queue) Holds(tile Queued) bool { return tile.generation == q.generation }

// Repeat is Add for a tile with the count and the weights of one that the queue holds.
func (q *Queue) Repeat(like Queued, centres [kernel.TileCentres]uint32, count int) (targets []uint32) {
	return q.add(&centres, count, like.firstWeight)
}

func padded(count int) int { return (count + kernel.TileCentres - 1) &^ (kernel.TileCentres - 1) }

func (q *Queue) add(centres *[kernel.TileCentres]uint32, count, firstWeight int) []uint32 {
	t := &q.tiles
	begin, size := len(t.Targets), padded(count)
	t.Centres = append(t.Centres, centres[0], centres[1], centres[2], centres[3])
	t.Tiles = append(t.Tiles, kernel.Tile{Count: uint32(size), FirstWeight: uint32(firstWeight)})
	t.Targets = slices.Grow(t.Targets, size)[:begin+size]
	for i := begin + count; i < begin+size; i++ {
		t.Targets[i] = centres[0]
	}
	return t.Targets[begin : begin+count]
}

// Full reports that the queue should be trained, before it outgrows the cache.
func (q *Queue) Full() bool { return len(q.tiles.Targets) >= fullTargets }

// AddMass adds the queued terms to the block's Mass, if it keeps one. Call it before Train,
// unless the model has a cheaper way to the same sums.
func (q *Queue) AddMass(rate float32) {
	centreMass, targetMass := q.block.Mass[q.centres], q.block.Mass[q.targets]
	if centreMass == nil {
		return
	}
	next := 0
	for n, tile := range q.tiles.Tiles {
		var sums Pair
		for _, weights := range q.tiles.Weights[tile.FirstWeight:][:tile.Count] {
			var total float32
			for i, weight := range weights {
				weight = max(weight, -weight)
				sums[i] += weight
				total += weight
			}
			targetMass[q.tiles.Targets[next]] += rate * total
			next++
		}
		for i, sum := range sums {
			centreMass[q.tiles.Centres[n*kernel.TileCentres+i]] += rate * sum
		}
	}
}

// Train steps through the queued tiles, empties the queue and returns the sum of the losses.
func (q *Queue) Train(rate float32) float64 {
	q.generation++
	return q.tiles.Train(q.block.WithSpare(q.centres), q.block.WithSpare(q.targets), rate)
}
