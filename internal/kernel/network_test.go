package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRectifyAndGate(t *testing.T) {
	const floor = -0.5
	eachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(2, 2))
		for n := range 100 {
			rectified, gated, src, gradient := randomFloats(r, n+20, 1), randomFloats(r, n+20, 1), randomFloats(r, n, 1), randomFloats(r, n, 1)
			wantRectified, wantGated := widen(rectified), widen(gated)
			for i, value := range widen(src) {
				if wantRectified[i], wantGated[i] = value, float64(gradient[i]); value < floor {
					wantRectified[i], wantGated[i] = floor, 0
				}
			}
			Rectify(rectified[:n], src, floor)
			Gate(gated[:n], gradient, rectified, floor)
			checkClose(t, "rectified", rectified, wantRectified, 0)
			checkClose(t, "gated", gated, wantGated, 0)
		}
		broken := make([]float32, Lanes)
		broken[3] = float32(math.NaN())
		if Rectify(broken, broken, floor); !math.IsNaN(float64(broken[3])) {
			t.Error("Rectify hid a NaN")
		}
	})
}

// Half of the second moments start below zero, as a merge can leave them.
func TestAdam(t *testing.T) {
	step := AdamStep{MeanDecay: 0.9, SquareDecay: 0.99, MeanScale: 1.5, SquareScale: 3, Rate: 0.1, Epsilon: 1e-3}
	eachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 3))
		for n := range 100 {
			weights, mean, square, gradient := randomFloats(r, n+20, 1), randomFloats(r, n+20, 1), randomFloats(r, n+20, 1), randomFloats(r, n, 1)
			w, m, v := widen(weights), widen(mean), widen(square)
			for i, g := range widen(gradient) {
				m[i], v[i] = 0.9*m[i]+0.1*g, 0.99*max(v[i], 0)+0.01*g*g
				w[i] -= 0.1 * 1.5 * m[i] / (max(math.Sqrt(3*v[i]), math.Abs(1.5*m[i])) + 1e-3)
			}
			Adam(weights[:n], mean[:n], square[:n], gradient, &step)
			checkClose(t, "weights", weights, w, 1e-5)
			checkClose(t, "mean", mean, m, 1e-5)
			checkClose(t, "square", square, v, 1e-5)
		}
	})
}

func TestAdamLeavesNoDenormalsAndNeverMovesAWeightWithoutGradient(t *testing.T) {
	step := AdamStep{MeanDecay: 0.9, SquareDecay: 0.9, MeanScale: 1, SquareScale: 1, Rate: 0.1, Epsilon: 1e-8}
	eachKernel(t, func(t *testing.T) {
		state := NewMatrix(4, Lanes)
		state.Row(1)[0], state.Row(2)[0] = 1, 1
		for range 2000 {
			Adam(state.Row(0), state.Row(1), state.Row(2), state.Row(3), &step)
		}
		for _, value := range state.Data {
			if value != 0 && math.Abs(float64(value)) < 0x1p-126 {
				t.Fatalf("%v is denormal", value)
			}
		}
		if state.Row(0)[1] != 0 {
			t.Errorf("an idle weight moved to %v", state.Row(0)[1])
		}
	})
}
