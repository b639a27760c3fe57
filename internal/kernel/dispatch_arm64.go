//go:build !purego

package kernel

import "math"

// Every arm64 processor that Go runs on has NEON.
func accelerated() []routines {
	return []routines{{
		"neon", dotNEON, blendNEON, peakNEON, quantizeNEON, dequantizeNEON, blendQuantizedNEON,
		prefetchLines, panel4NEON, panel1NEON, tileScoresNEON, tileGradientsNEON, tileUpdateNEON,
		rectifyNEON, gateNEON, adamNEON,
	}}
}

// go_asm.h carries only whole numbers, so the assembly loads these from memory, in order.
//
//nolint:unused // the linter does not read assembly
var (
	adamConstants     = [...]float32{1, negligible}
	gradientConstants = [...]float32{
		// 2^-30 is far from the slow denormals. Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
		0.5, -math.Log2E, -30, 3 << 22,
		// 2^x, by Taylor's series.
		1, ln2, ln2 * ln2 / 2, ln2 * ln2 * ln2 / 6, ln2 * ln2 * ln2 * ln2 / 24, ln2 * ln2 * ln2 * ln2 * ln2 / 120,
		// ln(1+x) / x on [0, 1]: Abramowitz and Stegun 4.1.43.
		0.99949556, -0.49190896, 0.28947478, -0.13606275, 0.03215845,
	}
)

const ln2 = math.Ln2

//go:noescape
func prefetchLines(row []float32)

//go:noescape
func dotNEON(a []float32, b []float32) float32

//go:noescape
func blendNEON(dst []float32, keep float32, src []float32, scale float32)

//go:noescape
func peakNEON(src []float32) float32

//go:noescape
func quantizeNEON(dst []byte, src []float32, scale float32)

//go:noescape
func dequantizeNEON(dst []float32, src []byte, scale float32)

//go:noescape
func blendQuantizedNEON(dst []float32, keep float32, src []byte, scale float32)

//go:noescape
func panel4NEON(p *panel)

//go:noescape
func panel1NEON(p *panel)

//go:noescape
func tileScoresNEON(t *tile)

//go:noescape
func tileGradientsNEON(t *tile) float32

//go:noescape
func tileUpdateNEON(t *tile)

//go:noescape
func rectifyNEON(dst []float32, src []float32, floor float32)

//go:noescape
func gateNEON(dst []float32, src []float32, rectified []float32, floor float32)

//go:noescape
func adamNEON(weights []float32, mean []float32, square []float32, gradient []float32, step *AdamStep)
