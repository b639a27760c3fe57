// Package partition divides nodes among workers and rows among shards.
package partition

import (
	"math/rand/v2"

	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

// maxUnits bounds the record of finished units. Larger jobs get larger units.
const maxUnits = 1 << 24

// Plan cuts a stage into units of about equal work. Unit u is pass u / Chunks() over chunk
// u % Chunks() of the start nodes. Every process derives the same plan.
type Plan struct {
	Stage *model.Stage
	// Work is the expected tokens of the whole stage.
	Work float64
	// Nodes counts the rows of the model.
	Nodes int

	seed   rng.Stream
	starts []uint32
	bounds []uint32
	partOf []uint16
}

// NewPlan plans stage number index of m, with the start nodes in a seeded random order.
func NewPlan(m *model.Model, index int) *Plan {
	stage := m.Stages[index]
	p := &Plan{Stage: stage, Nodes: m.Layout.Nodes, seed: rng.New(m.Layout.Seed, uint64(index))}
	for node := range uint32(m.Layout.Nodes) {
		if work := stage.Work(node); work > 0 {
			p.starts = append(p.starts, node)
			p.Work += float64(work) * float64(stage.Passes)
		}
	}
	order := p.seed
	rand.New(&order).Shuffle(len(p.starts), func(i, j int) { p.starts[i], p.starts[j] = p.starts[j], p.starts[i] })
	p.cut()
	return p
}

// cut divides the start nodes, in their present order, into chunks.
func (p *Plan) cut() {
	p.bounds = []uint32{0}
	unitWork, filled := max(float64(p.Stage.UnitWork), p.Work/maxUnits), 0.0
	for i, node := range p.starts {
		if filled += float64(p.Stage.Work(node)); filled >= unitWork || i == len(p.starts)-1 {
			p.bounds, filled = append(p.bounds, uint32(i+1)), 0
		}
	}
}

// Chunks is the number of units in a pass.
func (p *Plan) Chunks() int { return len(p.bounds) - 1 }

// Units is the number of units in the stage.
func (p *Plan) Units() int { return p.Chunks() * p.Stage.Passes }

// Sample replaces batch with the samples of a unit.
func (p *Plan) Sample(unit int, batch *model.Batch) {
	batch.Reset(0)
	p.Extend(unit, batch)
}

// Extend adds the samples of a unit to batch, as far as the stage's BatchUnits allows.
func (p *Plan) Extend(unit int, batch *model.Batch) {
	chunk := unit % p.Chunks()
	batch.Random = rng.New(uint64(p.seed), uint64(unit))
	p.Stage.Sample(p.starts[p.bounds[chunk]:p.bounds[chunk+1]], unit/p.Chunks(), batch)
}
