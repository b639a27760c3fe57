// Package model is the contract between the models and whatever runs them. A model sees
// samples and a dense block of rows. It knows nothing of threads, files or the network.
package model

import "github.com/hetvec/hetvec/internal/rng"

// Model is a set of parameters and the stages that train it.
type Model struct {
	Layout Layout
	// InitDense fills the dense parameters. It is nil if there are none.
	InitDense func(dense []float32)
	// Stages run in order, each finished before the next begins.
	Stages []*Stage
	// Output is the part that holds the result after the last stage.
	Output Part
	// SamplerBytes estimates the tables that sampling builds, if they outweigh the graph.
	SamplerBytes int64
	// Notes tell the user what the model decided for itself.
	Notes []string
}

// Stage sweeps the nodes a number of times, sampling from each.
type Stage struct {
	Name   string
	Passes int
	// Work estimates the tokens that one pass samples from node. Zero leaves the node out.
	Work func(node uint32) float32
	// UnitWork is how many tokens a unit should hold.
	UnitWork int
	// BatchUnits, if above 1, is how many units one machine should Sample into one batch.
	BatchUnits int

	// Reads are the parts that training needs, and Writes those that it changes.
	// A part that is written but not read is replaced.
	Reads, Writes PartSet
	// ReadsDense and WritesDense say the same of the dense parameters.
	ReadsDense, WritesDense bool
	// Exact forbids rounding rows in transit.
	Exact bool
	// MaxRoundUnits, unless zero, caps the batches trained between two exchanges of rows.
	MaxRoundUnits int
	// Averaged lets several workers average their changes to busy rows, and raise the rate in
	// return. The stage's trainers must then cap the rate at what is stable.
	Averaged bool

	// Rate is the learning rate once the share progress of the stage is done.
	Rate func(progress float64) float32
	// Sample appends the samples of one pass over nodes to batch, drawing from batch.Random.
	// The batch is empty unless BatchUnits allows more. It is called concurrently.
	Sample func(nodes []uint32, pass int, batch *Batch)
	// Bind returns one trainer for each thread, all updating block without locks.
	// round lists the batches to come, or is nil if block is the whole table.
	Bind func(block *Block, round []*Batch, threads int) []Trainer
}

// Trainer learns from one batch.
type Trainer func(batch *Batch, rate float32) Stats

// Batch is the samples of one unit of work.
type Batch struct {
	// Nodes lists every mention of a node whose row is needed. Sample writes node numbers;
	// by the time a Trainer sees them they are rows of its block. A node that no batch
	// of any stage mentions is untrained.
	Nodes []uint32
	// Shape and Values belong to the model: the lengths of walks, the weights of edges.
	Shape  []uint32
	Values []float32
	// Random is the unit's own stream, for sampling and then for training.
	Random rng.Stream
}

// Reset empties the batch, keeping its memory.
func (b *Batch) Reset(random rng.Stream) {
	*b = Batch{b.Nodes[:0], b.Shape[:0], b.Values[:0], random}
}

// Stats sums what training has seen.
type Stats struct {
	Tokens int64
	// Loss is a sum over Terms terms.
	Loss, Terms float64
}

// Add accumulates other.
func (s *Stats) Add(other Stats) {
	s.Tokens += other.Tokens
	s.Loss += other.Loss
	s.Terms += other.Terms
}

// MeanLoss is the loss of one term, or 0 if there was none.
func (s Stats) MeanLoss() float64 {
	if s.Terms == 0 {
		return 0
	}
	return s.Loss / s.Terms
}

// LinearDecay falls from initial to a ten-thousandth of it, as in word2vec.
func LinearDecay(initial float64) func(progress float64) float32 {
	return func(progress float64) float32 { return float32(initial * max(1-progress, 1e-4)) }
}
