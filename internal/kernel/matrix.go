// Package kernel is the float32 arithmetic under every model, search and score.
// Each operation has assembly, chosen at run time, and a portable twin.
package kernel

import "sync"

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

// panel is the arguments of c[i] += a[i*rowStep+k*depthStep] * b[k], for a few rows i of c
// and depth rows k of b. Strides and steps count floats.
type panel struct {
	c, a, b                              []float32
	cStride, rowStep, depthStep, bStride int
	depth, cols                          int
}

// panels spares each product an allocation: arguments of an indirect call escape.
var panels = sync.Pool{New: func() any { return new(panel) }}

// Blocks of b this large stay in the cache while every row of c passes over them.
const (
	blockDepth = 128
	blockCols  = 256
)

func mulAdd(c Matrix, a []float32, rowStep, depthStep int, b Matrix) {
	if c.Rows == 0 || c.Cols == 0 || b.Rows == 0 {
		return
	}
	// The assembly checks no bounds.
	_, _, _ = c.Row(c.Rows-1), b.Row(b.Rows-1), a[(c.Rows-1)*rowStep+(b.Rows-1)*depthStep]

	p := panels.Get().(*panel)
	*p = panel{cStride: c.Stride, rowStep: rowStep, depthStep: depthStep, bStride: b.Stride}
	for k := 0; k < b.Rows; k += blockDepth {
		p.depth = min(blockDepth, b.Rows-k)
		for j := 0; j < c.Cols; j += p.cols {
			use := &active
			if p.cols = whole(min(blockCols, c.Cols-j)); p.cols == 0 {
				use, p.cols = &portable, c.Cols-j
			}
			p.b = b.Data[k*b.Stride+j:]
			for i := 0; i < c.Rows; {
				p.c, p.a = c.Data[i*c.Stride+j:], a[i*rowStep+k*depthStep:]
				if c.Rows-i >= 4 {
					use.panel4(p)
					i += 4
				} else {
					use.panel1(p)
					i++
				}
			}
		}
	}
	*p = panel{}
	panels.Put(p)
}
