package rng

import (
	"math"
	"slices"
	"testing"
)

// shares reads the exact distribution off the table.
func shares(a Alias) []float64 {
	p := make([]float64, len(a))
	for i, slot := range a {
		keep := float64(slot.keep) / (1 << 32)
		p[i] += keep / float64(len(a))
		p[slot.other] += (1 - keep) / float64(len(a))
	}
	return p
}

func TestAliasEncodesItsWeights(t *testing.T) {
	random := New(1)
	for trial := range 3000 {
		weights, total := make([]float32, 1+random.Below(40)), 0.0
		for i := range weights {
			weights[i] = []float32{0, 1, 0.1, 2, random.Float32(), 1e30, 1e-30}[random.Below(uint32(3+trial%5))]
		}
		weights[random.Below(uint32(len(weights)))] = 1
		for _, w := range weights {
			total += float64(w)
		}
		for i, got := range shares(NewAlias(weights)) {
			if want := float64(weights[i]) / total; math.Abs(got-want) > 1e-8 || want == 0 && got != 0 {
				t.Fatalf("weights %v: index %d has probability %v, want %v", weights, i, got, want)
			}
		}
	}
}

func TestExtremeRandomValuesPickRealEntries(t *testing.T) {
	weights := slices.Concat([]float32{0}, slices.Repeat([]float32{0.1}, 1000), []float32{0})
	for _, random := range []uint64{0, 1, math.MaxUint64 - 1, math.MaxUint64} {
		if i := NewAlias(weights).Pick(random); weights[i] == 0 {
			t.Errorf("%#x picked index %d, which has no weight", random, i)
		}
	}
}

func TestStreamsDependOnEveryKeyAndItsPosition(t *testing.T) {
	seen := map[Stream]bool{}
	for seed := range uint64(20) {
		for a := range uint64(20) {
			for b := range uint64(20) {
				seen[New(seed, a, b)] = true
			}
		}
	}
	if len(seen) != 20*20*20 {
		t.Fatalf("only %d distinct streams", len(seen))
	}
}
