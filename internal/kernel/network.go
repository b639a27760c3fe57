package kernel

import "math"

// Gate does dst = src, but writes 0 where gate is 0 or less. With src as its own gate it is a
// ReLU, and with the ReLU's output as the gate it is the ReLU's backward pass.
func Gate(dst, src, gate []float32) {
	n := whole(len(dst))
	active.gate(dst[:n], src[:n], gate[:n])
	gateGo(dst[n:], src[n:], gate[n:])
}

func gateGo(dst, src, gate []float32) {
	for i := range dst {
		open := uint32(math.MaxUint32)
		if gate[i] <= 0 {
			open = 0
		}
		dst[i] = math.Float32frombits(math.Float32bits(src[i]) & open)
	}
}

// AdamStep is the constants of one step of Adam.
type AdamStep struct {
	// MeanDecay and SquareDecay are β1 and β2.
	MeanDecay, SquareDecay float32
	// MeanScale and SquareScale undo the moments' bias toward their first value of zero.
	MeanScale, SquareScale float32
	Rate, Epsilon          float32
}

// Adam updates the moments mean and square with gradient, and moves weights. No weight moves
// by more than the rate, even if merging several writers' moments has left square too small.
func Adam(weights, mean, square, gradient []float32, step *AdamStep) {
	n := whole(len(weights))
	active.adam(weights[:n], mean[:n], square[:n], gradient[:n], step)
	adamGo(weights[n:], mean[n:], square[n:], gradient[n:], step)
}

// negligible keeps the moments of an idle weight from decaying into slow denormals: it is the
// floor of one, and rounds the other when added and taken away.
const negligible = 1e-25

func adamGo(weights, mean, square, gradient []float32, step *AdamStep) {
	for i := range weights {
		g := gradient[i]
		mean[i] = float32(step.MeanDecay*mean[i]+(1-step.MeanDecay)*g+negligible) - negligible
		square[i] = step.SquareDecay*max(square[i], negligible) + (1-step.SquareDecay)*g*g
		m := step.MeanScale * mean[i]
		spread := max(float32(math.Sqrt(float64(step.SquareScale*square[i]))), m, -m)
		weights[i] -= step.Rate * m / (spread + step.Epsilon)
	}
}
