package nshe

import (
	"math"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

// layer locates a fully connected layer among the parameters: a row of weights for each
// input, then a row of biases. Its input is lead values, padding, and extra values.
// Weights that touch padding are zero, get no gradient, and so stay zero.
type layer struct {
	offset           int
	lead, extra, out int
	// returns counts the first inputs, whose gradient is wanted.
	returns int
}

func (l layer) inWidth() int  { return kernel.Pad(l.lead) + l.extra }
func (l layer) outWidth() int { return kernel.Pad(l.out) }
func (l layer) size() int     { return (l.inWidth() + 1) * l.outWidth() }

// in views the layer within values, which is the parameters or has their shape.
func (l layer) in(values []float32) (weights kernel.Matrix, bias []float32) {
	all := kernel.View(values[l.offset:], l.inWidth()+1, l.outWidth())
	return all.RowRange(0, l.inWidth()), all.Row(l.inWidth())
}

// randomise draws weights that keep the size of the signal.
func (l layer) randomise(parameters []float32, random *rng.Stream) {
	weights, _ := l.in(parameters)
	deviation := 1 / math.Sqrt(float64(l.lead+l.extra))
	l.draw(weights.RowRange(0, l.lead), deviation, random)
	l.draw(weights.RowRange(kernel.Pad(l.lead), weights.Rows), deviation, random)
}

// passThrough makes the layer copy its lead values, and add its extra ones at their own length
// in random directions. Random weights throughout would blur what deepwalk has learned.
func (l layer) passThrough(parameters []float32, random *rng.Stream) {
	weights, _ := l.in(parameters)
	for i := range l.lead {
		weights.Row(i)[i] = 1
	}
	l.draw(weights.RowRange(kernel.Pad(l.lead), weights.Rows), 1/math.Sqrt(float64(l.out)), random)
}

func (l layer) draw(weights kernel.Matrix, deviation float64, random *rng.Stream) {
	bound := float32(deviation * math.Sqrt(3))
	for i := range weights.Rows {
		for j := range l.out {
			weights.Row(i)[j] = bound * (2*random.Float32() - 1)
		}
	}
}

// forward does y = x·weights + bias.
func (l layer) forward(parameters []float32, y, x kernel.Matrix) {
	weights, bias := l.in(parameters)
	for i := range y.Rows {
		copy(y.Row(i), bias)
	}
	kernel.MulAdd(y, x, weights)
}

// accumulate adds to the layer's gradient, given its input and its output's gradient.
func (l layer) accumulate(gradient []float32, x, dy kernel.Matrix) {
	weights, bias := l.in(gradient)
	kernel.TransposeMulAdd(weights, x, dy)
	for i := range dy.Rows {
		kernel.Axpy(bias, 1, dy.Row(i))
	}
}

// transposed returns the matrix that takes the output's gradient to the input's.
func (l layer) transposed(parameters []float32, memory *arena) kernel.Matrix {
	weights, _ := l.in(parameters)
	flipped := memory.matrix(l.outWidth(), l.returns)
	kernel.Transpose(flipped, weights.RowRange(0, l.returns))
	return flipped
}

// rectify raises values to floor.
func rectify(values kernel.Matrix, floor float32) {
	for i := range values.Rows {
		kernel.Rectify(values.Row(i), values.Row(i), floor)
	}
}

// rectifyBackward turns the gradient of what rectify wrote into that of its source.
func rectifyBackward(gradient, rectified kernel.Matrix, floor float32) {
	for i := range gradient.Rows {
		kernel.Gate(gradient.Row(i), gradient.Row(i), rectified.Row(i), floor)
	}
}

// resize writes src to dst at the given length, and returns the factor that it applied.
func resize(dst, src []float32, length float32) float32 {
	factor := length / max(float32(math.Sqrt(float64(kernel.Dot(src, src)))), 1e-6)
	copy(dst, src)
	kernel.Scale(dst, factor)
	return factor
}

// resizeBackward turns the gradient of what resize wrote into that of its source.
func resizeBackward(gradient, resized []float32, length, factor float32) {
	kernel.Blend(gradient, factor, resized, -factor*kernel.Dot(gradient, resized)/(length*length))
}

// arena hands out matrices, and reuses their memory after a reset.
type arena struct {
	free, whole []float32
}

func (a *arena) reset() { a.free = a.whole }

// matrix returns a matrix of stale values.
func (a *arena) matrix(rows, cols int) kernel.Matrix {
	size := kernel.Pad(rows * cols)
	if size > len(a.free) {
		a.whole = make([]float32, (len(a.whole)+size)*5/4)
		a.reset()
	}
	m := kernel.View(a.free, rows, cols)
	a.free = a.free[size:]
	return m
}

func (a *arena) zeros(rows, cols int) kernel.Matrix {
	m := a.matrix(rows, cols)
	clear(m.Data)
	return m
}
