package nshe

import (
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// tileRows is how many inputs are projected at once: few enough to stay in the cache.
const tileRows = 96

// encoderFloor is where the encoder's ReLU cuts values of size 1. At 0 it would discard half
// of every deepwalk row.
const encoderFloor = -2

// step is one thread's state for a pass through the network, forward and back.
type step struct {
	*network
	minibatch
	block *model.Block
	// rows has the block's row for each place in the batch.
	rows []uint32
	// byType lists the places of each type's nodes.
	byType [][]uint32

	gradient []float32
	memory   arena

	// hidden[0] is the projections, and hidden[l+1] the output of convolution l, whose input is
	// averaged[l]. The last is the embeddings, which stretch brought to the network's length.
	hidden, averaged []kernel.Matrix
	stretch          []float32
}

func newStep(n *network) *step {
	return &step{network: n, byType: make([][]uint32, len(n.Types)), gradient: make([]float32, n.parameters)}
}

func (s *step) begin(block *model.Block, rows []uint32) {
	s.block, s.rows = block, rows
	s.memory.reset()
}

// project returns the first hidden layer, with a row for each place.
func (s *step) project() kernel.Matrix {
	for kind := range s.byType {
		s.byType[kind] = s.byType[kind][:0]
	}
	for place, row := range s.rows {
		kind := s.TypeOf(s.block.Node(row))
		s.byType[kind] = append(s.byType[kind], uint32(place))
	}
	projected, outputs := s.memory.matrix(len(s.rows), s.width), s.memory.matrix(tileRows, s.width)
	var factors [tileRows]float32
	for kind, projection := range s.projections {
		inputs := s.memory.matrix(tileRows, projection.inWidth())
		for tile := range slices.Chunk(s.byType[kind], tileRows) {
			x, y := inputs.RowRange(0, len(tile)), outputs.RowRange(0, len(tile))
			s.readInputs(x, factors[:], kind, tile)
			projection.forward(s.block.Dense, y, x)
			for i, place := range tile {
				kernel.Rectify(projected.Row(int(place)), y.Row(i), encoderFloor)
			}
		}
	}
	return projected
}

func (s *step) inputRow(place uint32) []float32 {
	return s.block.Vectors[model.Embedding].Row(int(s.rows[place]))
}

// readInputs fills x with deepwalk rows, resized by factors, and then features.
func (s *step) readInputs(x kernel.Matrix, factors []float32, kind int, tile []uint32) {
	const ahead = 4
	for i, place := range tile {
		kernel.Prefetch(s.inputRow(tile[min(i+ahead, len(tile)-1)]))
		factors[i] = resize(x.Row(i)[:s.width], s.inputRow(place), s.length)
		s.features[kind].write(x.Row(i)[s.width:], s.block.Node(s.rows[place]))
	}
}

// convolve applies layer l to averages. The last layer is linear, as in the authors' code.
func (s *step) convolve(l int, averages kernel.Matrix) kernel.Matrix {
	outputs := s.memory.matrix(averages.Rows, s.width)
	s.convolutions[l].forward(s.block.Dense, outputs, averages)
	if l < len(s.convolutions)-1 {
		rectify(outputs, encoderFloor)
	}
	return outputs
}

// encode returns the embeddings of the nodes in the loss.
func (s *step) encode() kernel.Matrix {
	s.hidden, s.averaged = append(s.hidden[:0], s.project()), s.averaged[:0]
	for l := range s.convolutions {
		averages := s.memory.zeros(int(s.reach[len(s.reach)-1-l]), s.width)
		for i := range averages.Rows {
			for e := s.bounds[i]; e < s.bounds[i+1]; e++ {
				kernel.Axpy(averages.Row(i), s.shares[e], s.hidden[l].Row(int(s.sources[e])))
			}
		}
		s.averaged, s.hidden = append(s.averaged, averages), append(s.hidden, s.convolve(l, averages))
	}
	z := s.hidden[len(s.convolutions)]
	s.stretch = s.stretch[:0]
	for i := range z.Rows {
		s.stretch = append(s.stretch, resize(z.Row(i), z.Row(i), s.length))
	}
	return z
}

// backward adds to a layer's gradient and returns that of its input.
func (s *step) backward(l layer, x, dy kernel.Matrix) kernel.Matrix {
	l.accumulate(s.gradient, x, dy)
	dx := s.memory.zeros(dy.Rows, l.returns)
	kernel.MulAdd(dx, dy, l.transposed(s.block.Dense, &s.memory))
	return dx
}

// encodeBackward carries the embeddings' gradient back to the weights and the input rows.
func (s *step) encodeBackward(dy kernel.Matrix, inputRate float32) {
	z := s.hidden[len(s.convolutions)]
	for i, factor := range s.stretch {
		resizeBackward(dy.Row(i), z.Row(i), s.length, factor)
	}
	for l, convolution := range slices.Backward(s.convolutions) {
		dAverages := s.backward(convolution, s.averaged[l], dy)
		dy = s.memory.zeros(s.hidden[l].Rows, s.width)
		for i := range dAverages.Rows {
			for e := s.bounds[i]; e < s.bounds[i+1]; e++ {
				kernel.Axpy(dy.Row(int(s.sources[e])), s.shares[e], dAverages.Row(i))
			}
		}
		if l > 0 {
			rectifyBackward(dy, s.hidden[l], encoderFloor)
		}
	}
	for kind := range s.projections {
		s.projectBackward(kind, dy, inputRate)
	}
}

// projectBackward reads the inputs again, which costs less than keeping them with their features.
func (s *step) projectBackward(kind int, dProjected kernel.Matrix, inputRate float32) {
	projection := s.projections[kind]
	inputs, dOutputs := s.memory.matrix(tileRows, projection.inWidth()), s.memory.matrix(tileRows, s.width)
	dInputs, transposed := s.memory.matrix(tileRows, s.width), projection.transposed(s.block.Dense, &s.memory)
	var factors [tileRows]float32
	for tile := range slices.Chunk(s.byType[kind], tileRows) {
		x, dy := inputs.RowRange(0, len(tile)), dOutputs.RowRange(0, len(tile))
		s.readInputs(x, factors[:], kind, tile)
		for i, place := range tile {
			kernel.Gate(dy.Row(i), dProjected.Row(int(place)), s.hidden[0].Row(int(place)), encoderFloor)
		}
		projection.accumulate(s.gradient, x, dy)
		if s.frozen {
			continue
		}
		clear(dInputs.Data)
		kernel.MulAdd(dInputs.RowRange(0, len(tile)), dy, transposed)
		for i, place := range tile {
			// Dividing by the factor turns a row by the same angle, however long it is.
			resizeBackward(dInputs.Row(i), x.Row(i)[:s.width], s.length, 1/factors[i])
			kernel.Axpy(s.inputRow(place), -inputRate, dInputs.Row(i))
		}
	}
}
