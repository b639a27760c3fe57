package nshe

import (
	"math"
	"slices"
	"sync"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// Adam's constants.
const (
	meanDecay   = 0.9
	squareDecay = 0.999
	epsilon     = 1e-8
)

// inputRateRatio is the input rows' learning rate, for one node's share of the loss, over Adam's.
const inputRateRatio = 1000

// roundSteps is how many steps a worker takes before it merges its weights with the others'.
const roundSteps = 8

// stepMass sets how much of other workers' changes a merge keeps: about half after a whole
// round. Every worker replaces most of Adam's first moment, so keeping much more would make
// it oscillate; keeping much less would throw their work away. A merge also takes away less of
// the second moment than a worker's own steps leave of it, so that moment stays positive.
const stepMass = 0.5

// denseSize counts Block.Dense: the parameters, Adam's two moments, and its number of steps.
func (n *network) denseSize() int { return 3*n.parameters + 1 }

// trainingStage trains the network, one step of Adam for each batch.
func (n *network) trainingStage(s *config.Settings) *model.Stage {
	samplers := sync.Pool{New: func() any { return newSampler(n) }}
	// A worker binds in every round, so the steps' memory has to outlive a binding.
	steps := sync.Pool{New: func() any { return newStep(n) }}
	batchSize := n.evenBatch(s.NSHE.Batch)
	inputRate := float32(inputRateRatio * batchSize)
	return &model.Stage{
		Name: "network", Passes: s.Epochs, Work: n.oneIfLinked, UnitWork: batchSize,
		Reads: only(model.Embedding), Writes: model.PartSet{model.Embedding: !n.frozen},
		ReadsDense: true, WritesDense: true, MaxRoundUnits: roundSteps,
		Rate: model.LinearDecay(s.Rate),
		Sample: func(nodes []uint32, _ int, batch *model.Batch) {
			sampler := samplers.Get().(*sampler)
			defer samplers.Put(sampler)
			sampler.sample(nodes, batch)
		},
		Bind: func(block *model.Block, _ []*model.Batch, threads int) []model.Trainer {
			var adamLock sync.Mutex
			return slices.Repeat([]model.Trainer{func(batch *model.Batch, rate float32) model.Stats {
				if len(batch.Nodes) == 0 {
					return model.Stats{}
				}
				step := steps.Get().(*step)
				defer steps.Put(step)
				loss := step.differentiate(block, batch, rate*inputRate)
				if !n.frozen {
					addMass(block.Mass[model.Embedding], batch.Nodes, rate)
				}
				adamLock.Lock()
				defer adamLock.Unlock()
				n.adam(block, step.gradient, rate)
				return model.Stats{Tokens: int64(len(batch.Nodes)), Loss: loss, Terms: 1}
			}}, threads)
		},
	}
}

// evenBatch shrinks the batch size so that a pass does not end with a sliver, whose noisy
// gradient would count as much as any other.
func (t *topology) evenBatch(size int) int {
	batches := (t.linked + size - 1) / size
	return (t.linked + batches - 1) / batches
}

func (t *topology) oneIfLinked(node uint32) float32 {
	if t.damping[node] == 0 {
		return 0
	}
	return 1
}

func only(part model.Part) (set model.PartSet) {
	set[part] = true
	return set
}

// addMass marks rows as changed. mass is nil on one machine.
func addMass(mass []float32, rows []uint32, amount float32) {
	if mass == nil {
		return
	}
	for _, row := range rows {
		mass[row] += amount
	}
}

// differentiate returns a batch's loss, leaves the parameters' gradient in s.gradient, and
// moves the input rows unless they are frozen.
func (s *step) differentiate(block *model.Block, batch *model.Batch, inputRate float32) float64 {
	s.begin(block, batch.Nodes)
	s.view(batch)
	clear(s.gradient)
	z := s.encode()
	dz := s.memory.zeros(z.Rows, z.Cols)
	loss := s.pairwiseLoss(z, dz) + s.schemaLoss(z, dz)
	s.encodeBackward(dz, inputRate)
	return loss
}

func (n *network) adam(block *model.Block, gradient []float32, rate float32) {
	state, steps := kernel.View(block.Dense, 3, n.parameters), &block.Dense[3*n.parameters]
	*steps++
	kernel.Adam(state.Row(0), state.Row(1), state.Row(2), gradient, &kernel.AdamStep{
		MeanDecay: meanDecay, MeanScale: float32(1 / (1 - math.Pow(meanDecay, float64(*steps)))),
		SquareDecay: squareDecay, SquareScale: float32(1 / (1 - math.Pow(squareDecay, float64(*steps)))),
		Rate: rate, Epsilon: epsilon,
	})
	block.DenseMass += float32(stepMass)
}
