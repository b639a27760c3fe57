package model

import (
	"math"
	"testing"
)

// Workers each move a value some share of the way to 1, and land it writers-1 pushes late.
func TestMergeIsStableAndLosesNothingOfRareRows(t *testing.T) {
	for _, averaged := range []bool{false, true} {
		for _, writers := range []int{1, 2, 8, 32, 256} {
			merge := (&Stage{Averaged: averaged}).Merge(writers)
			for _, mass := range []float32{1e-5, 0.1, 3, 1000} {
				keep, gain := merge.Weights(mass)
				history := make([]float64, writers)
				for range 200 * writers {
					start, shared := history[len(history)-writers], history[len(history)-1]
					trained := start + (1-start)*(1-math.Exp(-stiffness*float64(mass)))
					merged := float64(keep)*(shared-start) + trained
					history = append(history, shared+float64(gain)*(merged-shared))
				}
				// One process would have taken all those steps in turn.
				want := 1 - math.Exp(-stiffness*float64(mass)*200*float64(writers))
				if got := history[len(history)-1]; math.Abs(got/want-1) > 0.02 {
					t.Errorf("averaged %v, %d writers, mass %v: reached %v, want %v", averaged, writers, mass, got, want)
				}
			}
		}
	}
}

func TestSharedRateBeginsHigherAndFallsToNothing(t *testing.T) {
	stage := Stage{Rate: LinearDecay(0.02), Averaged: true}
	for writers, want := range map[int][3]float64{1: {0.02, 0.01, 0}, 9: {0.06, 0.015, 0}, 100: {0.06, 0.015, 0}} {
		for i, progress := range []float64{0, 0.5, 1} {
			if got := stage.SharedRate(progress, writers); !(got > 0) || math.Abs(float64(got)-want[i]) > 1e-5 {
				t.Errorf("%d writers at %v: %v, want %v", writers, progress, got, want[i])
			}
		}
	}
}

func TestLossTotalsKeepTheirPrecision(t *testing.T) {
	total := Stats{Loss: 1 << 27}
	if total.Add(Stats{Loss: 0.5}); total.Loss != 1<<27+0.5 {
		t.Fatal(total.Loss)
	}
}

func TestSizesDoNotOverflow(t *testing.T) {
	if got := (Layout{Nodes: 24_000_000, Dim: 256}).Bytes(); got != 49_152_000_000 {
		t.Fatal(got)
	}
}
