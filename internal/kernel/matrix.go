// Package kernel is the float32 arithmetic under every model, search and score.
// Each operation has assembly, chosen at run time, and a portable twin.
package kernel

// Lanes is the number of floats in a cache line. Rows padded to it take the fastest paths.
const Lanes = 16

// Pad rounds a width up to a multiple of Lanes.
func Pad(width int) int { return (width + Lanes - 1) / Lanes * Lanes }

// Matrix is a row-major view: row i begins at Data[i*Stride].
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// NewMatrix allocates a matrix of zeros with no gaps between rows.
func NewMatrix(rows, cols int) Matrix { return View(make([]float32, rows*cols), rows, cols) }

// View reads the start of data as a matrix with no gaps between rows.
func View(data []float32, rows, cols int) Matrix { return Matrix{data[:rows*cols], rows, cols, cols} }

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// RowRange views rows [low, high).
func (m Matrix) RowRange(low, high int) Matrix {
	return Matrix{m.Data[min(low*m.Stride, len(m.Data)):], high - low, m.Cols, m.Stride}
}

// ColRange views columns [low, high).
func (m Matrix) ColRange(low, high int) Matrix {
	return Matrix{m.Data[min(low, len(m.Data)):], m.Rows, high - low, m.Stride}
}

// Transpose writes src's transpose to dst.
func Transpose(dst, src Matrix) {
	for low := 0; low < src.Rows; low += Lanes {
		band := src.RowRange(low, min(low+Lanes, src.Rows))
		for j := range src.Cols {
			out := dst.Row(j)[low:][:band.Rows]
			for i := range out {
				out[i] = band.Data[i*band.Stride+j]
			}
		}
	}
}

// MulAdd does c += a·b. It is fastest when c.Cols is a multiple of Lanes.
// For a·bᵀ, Transpose b first.
func MulAdd(c, a, b Matrix) {
	mustMatch(c.Rows == a.Rows && a.Cols == b.Rows && c.Cols == b.Cols)
	mulAdd(c, a.Data, a.Stride, 1, b)
}

// TransposeMulAdd does c += aᵀ·b. It is fastest when c.Cols is a multiple of Lanes.
func TransposeMulAdd(c, a, b Matrix) {
	mustMatch(c.Rows == a.Cols && a.Rows == b.Rows && c.Cols == b.Cols)
	mulAdd(c, a.Data, 1, a.Stride, b)
}

func mustMatch(ok bool) {
	if !ok {
		panic("kernel: shapes do not match")
	}
}

// mulAdd does c[i] += a[i*rowStep+k*depthStep] * b[k] for every row i of c and k of b.
func mulAdd(c Matrix, a []float32, rowStep, depthStep int, b Matrix) {
	for i := range c.Rows {
		for k := range b.Rows {
			Axpy(c.Row(i), a[i*rowStep+k*depthStep], b.Row(k))
		}
	}
}
