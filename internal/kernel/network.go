package kernel

import "math"

// Rectify does dst = max(src, floor), which is a ReLU if floor is 0.
func Rectify(dst, src []float32, floor float32) {
	n := whole(len(dst))
	active.rectify(dst[:n], src[:n], floor)
	rectifyGo(dst[n:], src[n:], floor)
}

func rectifyGo(dst, src []float32, floor float32) {
	for i := range dst {
		dst[i] = max(src[i], floor)
	}
}

// Gate is the backward pass of Rectify: dst = src, but 0 where rectified is at the floor.
func Gate(dst, src, rectified []float32, floor float32) {
	n := whole(len(dst))
	active.gate(dst[:n], src[:n], rectified[:n], floor)
	gateGo(dst[n:], src[n:], rectified[n:], floor)
}

func gateGo(dst, src, rectified []float32, floor float32) {
	for i := range dst {
		if dst[i] = src[i]; rectified[i] <= floor {
			dst[i] = 0
		}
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
