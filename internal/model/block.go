package model

import (
	"math"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

// Part is one of the two vectors that every node has.
type Part int

// The parts of a node, and their number.
const (
	Embedding Part = iota
	Context
	Parts
)

// PartSet says which parts are meant.
type PartSet [Parts]bool

// BothParts is the set of every part.
var BothParts = PartSet{true, true}

// Layout is all that a parameter server needs to know of a model.
type Layout struct {
	Nodes, Dim int
	// Dense counts the floats that belong to no node: weights and their optimiser state.
	Dense int
	Seed  uint64
	Init  [Parts]Init
}

// Init draws each value uniformly from [Low, High), then scales the vector to length 1 if Unit.
type Init struct {
	Low, High float32
	Unit      bool
}

// Width is the floats that a vector occupies: Dim, then zeros up to a whole cache line.
func (l Layout) Width() int { return kernel.Pad(l.Dim) }

// Bytes is the size of all parameters.
func (l Layout) Bytes() int64 {
	return 4 * (int64(l.Nodes)*int64(Parts)*int64(l.Width()) + int64(l.Dense))
}

// TrainingBytes estimates the memory that one machine needs beside the graph.
func (l Layout) TrainingBytes() int64 {
	const samplingBytesPerNode, runtimeBytes = 24, 32 << 20
	return l.Bytes() + samplingBytesPerNode*int64(l.Nodes) + runtimeBytes
}

// InitRow writes a vector's first value, which depends only on the seed, part and node.
func (l Layout) InitRow(part Part, node uint32, row []float32) {
	init := l.Init[part]
	clear(row)
	if init == (Init{}) {
		return
	}
	const initStream = 0x696e6974
	random := rng.New(l.Seed, initStream, uint64(part), uint64(node))
	step := (init.High - init.Low) / (1 << 16)
	var bits uint64
	for i := range row[:l.Dim] {
		if i%4 == 0 {
			bits = random.Uint64()
		}
		row[i] = init.Low + step*float32(uint16(bits))
		bits >>= 16
	}
	if init.Unit {
		kernel.Scale(row, 1/float32(math.Sqrt(float64(max(kernel.Dot(row, row), 1e-30)))))
	}
}

// Block is the rows that training works on: the whole table on one machine, and one
// round's rows on a worker.
type Block struct {
	// Vectors are Layout.Width() wide. The padding must stay zero.
	Vectors [Parts]kernel.Matrix
	Dense   []float32

	// Nodes gives each row's node, ascending. It is nil for the whole table.
	Nodes []uint32
	// Mass is nil for the whole table. Otherwise trainers add to it, for each term that a
	// row takes part in, the learning rate times the term's weight. See Merge.
	Mass [Parts][]float32
	// DenseMass is the same for the dense parameters as a whole.
	DenseMass float32

	memory *alloc.Region
}

// spareFloats of room follow each part of a block. They cost nothing until they are used.
const spareFloats = 16 << 20

// NewBlock allocates rows of zeros. The caller must Free the block.
func NewBlock(layout Layout, rows int) (*Block, error) {
	size := (rows + spareFloats/layout.Width()) * layout.Width()
	memory, err := alloc.New(int(Parts) * size)
	if err != nil {
		return nil, err
	}
	block := &Block{Dense: make([]float32, layout.Dense), memory: memory}
	for part := range Parts {
		block.Vectors[part] = kernel.View(memory.Floats[int(part)*size:][:size:size], rows, layout.Width())
	}
	return block, nil
}

// WithSpare views a part together with the spare rows that follow it. Trainers may keep
// copies of rows there for the length of a batch.
func (b *Block) WithSpare(part Part) kernel.Matrix {
	m := b.Vectors[part]
	return kernel.View(m.Data, cap(m.Data)/m.Stride, m.Stride)
}

// Free releases the rows.
func (b *Block) Free() { b.memory.Free() }

// Node returns the node that a row holds.
func (b *Block) Node(row uint32) uint32 {
	if b.Nodes == nil {
		return row
	}
	return b.Nodes[row]
}
