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

// Queue collects tiles between two parts of a block. One thread owns it.
type Queue struct {
	tiles            kernel.Tiles
	block            *model.Block
	centres, targets model.Part
}

// NewQueue returns a queue whose centres and targets are rows of the given parts.
func NewQueue(block *model.Block, centres, targets model.Part) *Queue {
	return &Queue{block: block, centres: centres, targets: targets}
}

// Add appends a tile with room for count targets, which the caller must fill. The weights
// start as zeros. Repeat a row where there are too few centres, and give it no weight.
func (q *Queue) Add(centres [kernel.TileCentres]uint32, count int) (targets []uint32, weights []Pair) {
	const group = kernel.TileCentres
	t := &q.tiles
	begin, padded := len(t.Targets), (count+group-1)/group*group
	t.Centres = append(t.Centres, centres[0], centres[1], centres[2], centres[3])
	t.Counts = append(t.Counts, uint32(padded))
	t.Targets = slices.Grow(t.Targets, padded)[:begin+padded]
	t.Weights = append(t.Weights, make([]Pair, padded)...)
	for i := begin + count; i < begin+padded; i++ {
		t.Targets[i] = centres[0]
	}
	return t.Targets[begin : begin+count], t.Weights[begin : begin+count]
}

// Full reports that the queue should be trained, before it outgrows the cache.
func (q *Queue) Full() bool { return len(q.tiles.Targets) >= 8192 }

// AddMass adds the queued terms to the block's Mass, if it keeps one. Call it before Train,
// unless the model has a cheaper way to the same sums.
func (q *Queue) AddMass(rate float32) {
	centreMass, targetMass := q.block.Mass[q.centres], q.block.Mass[q.targets]
	if centreMass == nil {
		return
	}
	next := 0
	for tile, count := range q.tiles.Counts {
		var sums Pair
		for range count {
			var total float32
			for i, weight := range q.tiles.Weights[next] {
				weight = max(weight, -weight)
				sums[i] += weight
				total += weight
			}
			targetMass[q.tiles.Targets[next]] += rate * total
			next++
		}
		for i, sum := range sums {
			centreMass[q.tiles.Centres[tile*kernel.TileCentres+i]] += rate * sum
		}
	}
}

// Train steps through the queued tiles, empties the queue and returns the sum of the losses.
func (q *Queue) Train(rate float32) float64 {
	return q.tiles.Train(withSpare(q.block.Vectors[q.centres]), withSpare(q.block.Vectors[q.targets]), rate)
}

func withSpare(m kernel.Matrix) kernel.Matrix {
	return kernel.View(m.Data[:cap(m.Data)], cap(m.Data)/m.Stride, m.Stride)
}
