package eval

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hetvec/hetvec/internal/kernel"
)

// rowBlock is how many vectors are multiplied at a time, so that they stay in the cache.
const rowBlock = 96

// ToPrincipalAxes centres x and rotates it, in place, so that its columns are uncorrelated.
// It returns their variances, which descend. Distances between rows do not change.
func ToPrincipalAxes(x kernel.Matrix) []float64 {
	centre(x)
	dim := x.Cols
	scatter := kernel.NewMatrix(dim, dim)
	for low := 0; low < x.Rows; low += rowBlock {
		block := x.RowRange(low, min(low+rowBlock, x.Rows))
		kernel.TransposeMulAdd(scatter, block, block)
	}
	covariance := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j, v := range scatter.Row(i) {
			covariance.SetSym(i, j, float64(v)/float64(x.Rows))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		// Only speed depends on the axes being the principal ones.
		return slices.Repeat([]float64{1}, dim)
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	rotation, variances := kernel.NewMatrix(dim, dim), make([]float64, dim)
	for j, value := range eigen.Values(nil) {
		variances[dim-1-j] = max(value, 0)
		for i := range dim {
			rotation.Row(i)[dim-1-j] = float32(axes.At(i, j))
		}
	}
	rotate(x, rotation)
	return variances
}

func meanRow(x kernel.Matrix) []float32 {
	mean := make([]float32, x.Cols)
	for i := range x.Rows {
		kernel.Axpy(mean, 1/float32(x.Rows), x.Row(i))
	}
	return mean
}

func centre(x kernel.Matrix) {
	mean := meanRow(x)
	for i := range x.Rows {
		kernel.Axpy(x.Row(i), -1, mean)
	}
}

func rotate(x, rotation kernel.Matrix) {
	scratch := kernel.NewMatrix(rowBlock, x.Cols)
	for low := 0; low < x.Rows; low += rowBlock {
		block := x.RowRange(low, min(low+rowBlock, x.Rows))
		clear(scratch.Data)
		kernel.MulAdd(scratch.RowRange(0, block.Rows), block, rotation)
		for i := range block.Rows {
			copy(block.Row(i), scratch.Row(i))
		}
	}
}
