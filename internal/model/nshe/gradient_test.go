package nshe

import (
	"math"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/model"
)

func TestEveryGradientMatchesFiniteDifferences(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		schema  string
		options config.NSHESettings
	}{
		"full":         {"tangle", config.NSHESettings{SchemaWeight: 2, Layers: 1, Neighbours: 3}},
		"three layers": {"two types", config.NSHESettings{SchemaWeight: 2, Layers: 3, Neighbours: 2}},
		"pairwise":     {"star", config.NSHESettings{Variant: config.PairwiseVariant, Layers: 2}},
		"schema":       {"two types", config.NSHESettings{Variant: config.SchemaVariant}},
		"shared":       {"star", config.NSHESettings{Variant: config.SharedVariant, SchemaWeight: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const dim = 5
			n := newNetwork(newTopology(randomGraph(t, c.schema, 4)), settingsFor(t, dim, c.options))
			block := randomBlock(t, n, dim)
			batch, _ := sampleAll(newSampler(n), 1)
			want, s := newReference(n, block), newStep(n)
			if got := s.differentiate(block, batch, 1); math.Abs(got-want.loss(batch)) > 1e-5 {
				t.Fatalf("loss is %v, want %v", got, want.loss(batch))
			}
			checkParameters(t, want, batch, s.gradient)
			checkInputs(t, want, batch, block, dim)
		})
	}
}

func checkParameters(t *testing.T, r *reference, batch *model.Batch, gradient []float32) {
	for index, l := range r.layers {
		moving := 0
		for i := l.offset; i < l.offset+l.size(); i++ {
			got := float64(gradient[i])
			if r.parameters[i] == 0 {
				if got != 0 {
					t.Fatalf("layer %d: padding at %d has gradient %v", index, i-l.offset, got)
				}
				continue
			}
			if want := slope(r, batch, &r.parameters[i]); !near(got, want) {
				t.Fatalf("layer %d: gradient at %d is %v, want %v", index, i-l.offset, got, want)
			}
			if math.Abs(got) > 1e-4 {
				moving++
			}
		}
		if moving == 0 {
			t.Errorf("layer %d has no gradient to check", index)
		}
	}
}

// checkInputs recovers each row's gradient from its step at rate 1.
func checkInputs(t *testing.T, r *reference, batch *model.Batch, block *model.Block, dim int) {
	for node, before := range r.inputs {
		after := widen(block.Vectors[model.Embedding].Row(node))
		for j := range dim {
			got := (before[j] - after[j]) * float64(dim) / dot(before, before)
			if want := slope(r, batch, &before[j]); !near(got, want) {
				t.Fatalf("node %d: gradient at %d is %v, want %v", node, j, got, want)
			}
		}
		if !slices.Equal(before[dim:], after[dim:]) {
			t.Fatalf("node %d: padding became %v", node, after[dim:])
		}
	}
}

func slope(r *reference, batch *model.Batch, value *float64) float64 {
	const nudge = 1e-6
	was := *value
	defer func() { *value = was }()
	*value = was + nudge
	above := r.loss(batch)
	*value = was - nudge
	return (above - r.loss(batch)) / (2 * nudge)
}

func near(got, want float64) bool { return math.Abs(got-want) <= 2e-6+1e-3*math.Abs(want) }
