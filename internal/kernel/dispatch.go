package kernel

// routines is one implementation of the inner loops. The vector and panel routines take
// only whole multiples of Lanes; their callers finish the rest with the portable twins.
type routines struct {
	name string

	dot            func(a, b []float32) float32
	blend          func(dst []float32, keep float32, src []float32, scale float32)
	peak           func(src []float32) float32
	quantize       func(dst []byte, src []float32, scale float32)
	dequantize     func(dst []float32, src []byte, scale float32)
	blendQuantized func(dst []float32, keep float32, src []byte, scale float32)
	prefetch       func(row []float32)

	// panel4 and panel1 are mulAdd for four rows and for one.
	panel4, panel1 func(p *panel)

	tileScores    func(t *tile)
	tileGradients func(t *tile) float32
	tileUpdate    func(t *tile)

	rectify func(dst, src []float32, floor float32)
	gate    func(dst, src, rectified []float32, floor float32)
	adam    func(weights, mean, square, gradient []float32, step *AdamStep)
}

// active is the fastest implementation that this processor runs.
var active = append(accelerated(), portable)[0]

// Name says which instruction set is in use.
func Name() string { return active.name }
