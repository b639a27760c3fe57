package nshe

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

func TestGraphsWithoutInstancesAreExplained(t *testing.T) {
	var manyTypes strings.Builder
	for i := range maxSchemaTypes {
		fmt.Fprintf(&manyTypes, "hub:0 t%d:0\n", i)
	}
	for text, want := range map[string]string{
		"a:0 b:0\nc:0 d:0":   "the schema is not connected: no relation joins a, b to c, d",
		"a:0 b:0\nc:0":       "type c has no schema instances",
		"a:0 b:0\nb:0 c:0 0": "type c has no schema instances",
		"a:0 b:0\nb:1 c:0":   "has a, b but lacks c",
		"a:0 a:1":            "the graph has only a",
		manyTypes.String():   "65 node types",
	} {
		g := graphtest.Parse(t, text)
		_, err := New(g, &config.Settings{Model: config.NSHE, Dim: 8})
		if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := New(g, settingsFor(t, 8, config.NSHESettings{Variant: config.PairwiseVariant})); err != nil {
			t.Errorf("the pairwise variant, which %q recommends: %v", want, err)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	g := randomGraph(t, "star", 5)
	for want, s := range map[string]config.Settings{
		"--variant":       {NSHE: config.NSHESettings{Variant: "homo"}},
		"--layers":        {NSHE: config.NSHESettings{Layers: 5}},
		"--batch":         {NSHE: config.NSHESettings{Batch: -1}},
		"--schema-weight": {NSHE: config.NSHESettings{SchemaWeight: 1e9}},
		"rows in a step":  {NSHE: config.NSHESettings{Layers: 3, Neighbours: 100}},
		"--lr":            {Rate: 1e6},
		"--metapath":      {Metapaths: []string{"a-b-a"}},
	} {
		s.Model, s.Dim = config.NSHE, 8
		if _, err := New(g, &s); !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

func TestDefaultsAreFilledOnce(t *testing.T) {
	g := randomGraph(t, "chain", 9)
	for layers := 1; layers <= 4; layers++ {
		s := config.Settings{Model: config.NSHE, Dim: 8, NSHE: config.NSHESettings{Layers: layers}}
		if _, err := New(g, &s); err != nil {
			t.Fatal(err)
		}
		again := s
		if _, err := New(g, &again); err != nil || !reflect.DeepEqual(s, again) || s.Epochs == 0 || s.Walks == 0 {
			t.Errorf("%+v became %+v: %v", s, again, err)
		}
	}
}

// communities has groups of authors, papers and venues. A tenth of the edges go anywhere.
// A node's group is its id modulo groups.
func communities(t testing.TB, groups, papers uint32) *graph.Graph {
	random := rng.New(1)
	var text strings.Builder
	near := func(paper, choices uint32) uint32 {
		if random.Below(10) == 0 {
			paper = random.Below(groups)
		}
		return random.Below(choices)*groups + paper%groups
	}
	for paper := range papers {
		fmt.Fprintf(&text, "paper:%d venue:%d\n", paper, near(paper, 2))
		for range 3 {
			fmt.Fprintf(&text, "paper:%d author:%d\n", paper, near(paper, papers/groups/2))
		}
	}
	return graphtest.Parse(t, text.String())
}

// train runs every stage on one thread, and returns the network's loss at each step.
func train(t testing.TB, g *graph.Graph, s *config.Settings) (vectors kernel.Matrix, losses []float64) {
	m, err := New(g, s)
	if err != nil {
		t.Fatal(err)
	}
	block := newBlock(t, m.Layout)
	m.InitDense(block.Dense)
	for i, stage := range m.Stages {
		trainer := stage.Bind(block, nil, 1)[0]
		eachBatch(m, i, func(batch *model.Batch, progress float64) {
			if stats := trainer(batch, stage.Rate(progress)); stage.WritesDense {
				losses = append(losses, stats.MeanLoss())
			}
		})
	}
	return block.Vectors[m.Output], losses
}

// agreement is the share of pairs of papers whose cosine is above one half exactly when
// their ids are equal modulo groups.
func agreement(g *graph.Graph, vectors kernel.Matrix, groups int) float64 {
	papers, right := int(g.Types[0].Count), 0
	for a := range papers {
		for b := range papers {
			if (kernel.Dot(vectors.Row(a), vectors.Row(b)) > 0.5) == (a%groups == b%groups) {
				right++
			}
		}
	}
	return float64(right) / float64(papers*papers)
}

func TestEveryVariantLearns(t *testing.T) {
	t.Parallel()
	const groups, dim = 4, 24
	g := communities(t, groups, 200)
	for _, options := range []config.NSHESettings{
		{}, {FreezeInputs: true}, {Layers: 1},
		{Variant: config.PairwiseVariant}, {Variant: config.SchemaVariant}, {Variant: config.SharedVariant},
	} {
		s := settingsFor(t, dim, options)
		s.Walks, s.Length, s.Epochs = 10, 20, 100
		vectors, losses := train(t, g, s)
		if first, last := losses[0], losses[len(losses)-1]; !(last < 0.9*first) {
			t.Errorf("%+v: loss went from %v to %v", options, first, last)
		}
		if got := agreement(g, vectors, groups); !(got > 0.8) {
			t.Errorf("%+v: agreement with the groups is %v", options, got)
		}
		for node := range vectors.Rows {
			if slices.Max(vectors.Row(node)[dim:]) != 0 || slices.Min(vectors.Row(node)[dim:]) != 0 {
				t.Fatalf("%+v: node %d has padding %v", options, node, vectors.Row(node)[dim:])
			}
		}
	}
}

func TestEdgeDirectionChangesNothing(t *testing.T) {
	run := func(relation string) []float32 {
		var text strings.Builder
		for i := range 40 {
			fmt.Fprintf(&text, "user:%d item:%d %s\n", i%13, i%7, relation)
		}
		vectors, _ := train(t, graphtest.Parse(t, text.String()), &config.Settings{Model: config.NSHE, Dim: 8, Walks: 2, Epochs: 3})
		return vectors.Data
	}
	if !slices.Equal(run("@buys>"), run("@buys")) {
		t.Error("a directed relation gives other vectors than an undirected one")
	}
}

func TestABatchLargerThanTheGraphTakesNoLongerSteps(t *testing.T) {
	g := randomGraph(t, "star", 5)
	run := func(batch int) []float32 {
		vectors, _ := train(t, g, &config.Settings{Model: config.NSHE, Dim: 8, Walks: 2, Epochs: 3, NSHE: config.NSHESettings{Batch: batch}})
		return vectors.Data
	}
	if !slices.Equal(run(g.Nodes()), run(2000)) {
		t.Error("the vectors depend on the unused part of the batch")
	}
}

// A merge gives keep*shared + trained - keep*start, and trained is at least start decayed.
func TestMergingKeepsTheSecondMomentPositive(t *testing.T) {
	for steps := 1; steps <= 64*roundSteps; steps++ {
		keep, _ := model.Merge{}.Weights(float32(steps) * stepMass)
		if left := math.Pow(squareDecay, float64(steps)); float64(keep) >= left {
			t.Fatalf("after %d steps %v of the moment is left, but a merge takes %v", steps, left, keep)
		}
	}
}

func TestOneThreadRepeatsExactly(t *testing.T) {
	g := randomGraph(t, "tangle", 20)
	run := func(seed uint64) []float32 {
		vectors, _ := train(t, g, &config.Settings{Model: config.NSHE, Dim: 7, Walks: 2, Length: 10, Epochs: 5, Seed: seed})
		return vectors.Data
	}
	if !slices.Equal(run(1), run(1)) || slices.Equal(run(1), run(2)) {
		t.Error("the vectors do not depend on the seed alone")
	}
}

func TestFrozenInputsAreNeitherChangedNorPushed(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		s := settingsFor(t, 8, config.NSHESettings{FreezeInputs: frozen})
		n := newNetwork(newTopology(randomGraph(t, "star", 10)), s)
		block, stage := randomBlock(t, n, 8), n.trainingStage(s)
		block.Mass[model.Embedding] = make([]float32, n.Nodes())
		before := slices.Clone(block.Vectors[model.Embedding].Data)
		batch, _ := sampleAll(newSampler(n), 1)
		stage.Bind(block, nil, 1)[0](batch, 0.01)

		changed := !slices.Equal(before, block.Vectors[model.Embedding].Data)
		marked := slices.Max(block.Mass[model.Embedding]) > 0
		if changed == frozen || marked == frozen || stage.Writes[model.Embedding] == frozen {
			t.Errorf("frozen %v: changed %v, marked %v, writes %v", frozen, changed, marked, stage.Writes)
		}
	}
}

func TestFeaturesDoNotDependOnTheirUnits(t *testing.T) {
	scaled := func(values ...float32) []float64 {
		kind := &graph.Type{Count: 3, FeatureWidth: 3, Features: values}
		all := make([]float32, len(values))
		for node := range kind.Count {
			newFeatureScale(kind, 2).write(all[3*node:][:3], node)
		}
		return widen(all)
	}
	plain := scaled(0, 1, 5, 1, 0, 5, 3, 0, 5)
	other := scaled(2000, 1e-9, 0, 2010, 0, 0, 2030, 0, 0)
	for i := range plain {
		if !near(plain[i], other[i]) {
			t.Fatalf("%v differs from %v", plain, other)
		}
	}
	if meanSquare := dot(plain, plain) / 3; !near(meanSquare, 4) {
		t.Errorf("the mean square length is %v, want 4", meanSquare)
	}
}
