package walk

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

func guided(t testing.TB, g *graph.Graph, text string, length int) *Walker {
	t.Helper()
	path, err := Parse(g, text)
	if err != nil {
		t.Fatal(err)
	}
	return Guided(g, []Metapath{path}, length)[0]
}

// tally counts the distinct walks that many tries from each start give.
func tally(g *graph.Graph, w *Walker, tries int, starts ...string) map[string]int {
	var nodes []uint32
	for _, start := range starts {
		nodes = append(nodes, graphtest.Node(g, start))
	}
	batch := model.Batch{Random: rng.New(1)}
	w.Sample(slices.Repeat(nodes, tries), nil, &batch)
	walks := map[string]int{}
	for _, length := range batch.Shape {
		var names []string
		for _, node := range batch.Nodes[:length] {
			names = append(names, graphtest.Name(g, node))
		}
		walks[strings.Join(names, " ")]++
		batch.Nodes = batch.Nodes[length:]
	}
	return walks
}

func TestWalksStopAtDeadEnds(t *testing.T) {
	for _, c := range []struct {
		name, edges, path string
		starts, want      []string
	}{
		{"no neighbour of the next type", "u:0 c:0\nu:1 c:1\nc:1 p:0", "u-c-p-c-u", []string{"u:1", "u:0"},
			[]string{"u:0 c:0", "u:1 c:1 p:0 c:1 u:1"}},
		{"after a long walk used the buffer", "n:x n:y @r>\nn:y n:x @r>\nn:b n:c @r>", "n-n", []string{"n:x", "n:b", "n:c"},
			[]string{"n:x n:y n:x n:y n:x", "n:b n:c"}},
		{"isolated nodes, the last of each type too", "a:0 b:0\na:1\nb:1\na:2 b:2\nb:3\na:3", "a-b-a", []string{"a:0", "a:1", "a:3", "b:3"},
			[]string{"a:0 b:0 a:0 b:0 a:0"}},
		{"an incomplete reverse relation", "a:0 b:1 @to>\na:1 b:0 @to>\nb:1 a:1 @back>", "a-b-a", []string{"a:0", "a:1"},
			[]string{"a:0 b:1 a:1 b:0", "a:1 b:0"}},
		{"one relation of two", "u:0 u:1 @friend\nu:0 u:2 @follows", "u-friend-u", []string{"u:0", "u:2"},
			[]string{"u:0 u:1 u:0 u:1 u:0"}},
		{"against a directed relation", "p:0 p:1 @cites>", "p-~cites-p", []string{"p:0", "p:1"}, []string{"p:1 p:0"}},
		{"hyphens and case in names", "field-of-study:0 paper:0", "Paper-field-of-study-PAPER", []string{"paper:0"},
			[]string{"paper:0 field-of-study:0 paper:0 field-of-study:0 paper:0"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := graphtest.Parse(t, c.edges)
			got := tally(g, guided(t, g, c.path, 5), 100, c.starts...)
			if len(got) != len(c.want) || slices.ContainsFunc(c.want, func(walk string) bool { return got[walk] != 100 }) {
				t.Fatalf("walks %v, want 100 each of %q", got, c.want)
			}
		})
	}
}

func TestAWalkCaughtInASelfLoopEnds(t *testing.T) {
	g := graphtest.Parse(t, "n:leaf n:root @r>\nn:root n:root @r>")
	if got := tally(g, guided(t, g, "n-n", 80), 3, "n:leaf", "n:root"); got["n:leaf n:root n:root n:root"] != 3 || got["n:root n:root n:root"] != 3 {
		t.Errorf("walks %v", got)
	}
}

func TestStepFrequencies(t *testing.T) {
	const tries = 40000
	weighted := graphtest.Parse(t, "a:0 b:0 9 @w\na:0 b:1 1 @w\na:0 b:2 @plain\na:0 c:0 5")
	chain := graphtest.Parse(t, "a:0 p:0\np:0 v:0\np:1 v:0\na:1 p:1")
	for name, c := range map[string]struct {
		got  map[string]int
		want map[string]float64
	}{
		"one relation": {tally(weighted, guided(t, weighted, "a-w-b-a", 2), tries, "a:0"), map[string]float64{"a:0 b:0": 0.9, "a:0 b:1": 0.1}},
		"one type": {tally(weighted, guided(t, weighted, "a-b-a", 2), tries, "a:0"),
			map[string]float64{"a:0 b:0": 9. / 11, "a:0 b:1": 1. / 11, "a:0 b:2": 1. / 11}},
		"any type": {tally(weighted, Unguided(weighted, 2), tries, "a:0"),
			map[string]float64{"a:0 b:0": 9. / 16, "a:0 b:1": 1. / 16, "a:0 b:2": 1. / 16, "a:0 c:0": 5. / 16}},
		"far from the start": {tally(chain, guided(t, chain, "a-p-v-p-a", 5), tries, "a:0"),
			map[string]float64{"a:0 p:0 v:0 p:0 a:0": 0.5, "a:0 p:0 v:0 p:1 a:1": 0.5}},
	} {
		for walk, share := range c.want {
			if len(c.got) != len(c.want) || math.Abs(float64(c.got[walk])/tries-share) > 0.01 {
				t.Errorf("%s: %v, want the shares %v", name, c.got, c.want)
			}
		}
	}
}

func TestImpossibleMetapathsAreRefused(t *testing.T) {
	g := graphtest.Parse(t, "a:0 p:0\na:0 v:0\np:0 w:0 @in>")
	for text, want := range map[string]string{
		"a-p-v-p-a":                 "step 2: no edge leads from p to v (p-v)",
		"p-w-p":                     "step 2: no edge leads from w to p",
		"a-a_v-p-a":                 "step 1: no a_v edge",
		"a-p":                       "end where it starts",
		"a":                         "take a step",
		"a-paper-a":                 `found "paper"`,
		"":                          "expected a node type",
		strings.Repeat("a-p-", 2e3): "at most",
	} {
		if _, err := Parse(g, text); !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", text, err, want)
		}
	}
}

func TestDeriveToursAnAcademicGraph(t *testing.T) {
	g := graphtest.Parse(t, "author:0 paper:0\nauthor:0 paper:1\npaper:0 venue:0\npaper:1 venue:0")
	if got := Derive(g); !slices.Equal(got, []string{"paper-author-paper-venue-paper"}) {
		t.Fatal(got)
	}
}

func TestDerivedMetapathsCoverRandomSchemas(t *testing.T) {
	random := rng.New(2)
	for range 300 {
		var text strings.Builder
		for relation := range 1 + random.Below(12) {
			from, to, arrow := random.Below(4), random.Below(4), []string{"", "", ">"}[random.Below(3)]
			for range 1 + random.Below(6) {
				fmt.Fprintf(&text, "t%d:%d t%d:%d @r%d%s\n", from, random.Below(3), to, random.Below(3), relation, arrow)
			}
		}
		g := graphtest.Parse(t, text.String())
		covered := map[int]bool{}
		for _, derived := range Derive(g) {
			path, err := Parse(g, derived)
			if err != nil {
				t.Fatalf("%v in\n%s", err, &text)
			}
			for _, step := range path.Steps {
				covered[step.Links[step.Low].Relation] = true
			}
		}
		for i, relation := range g.Relations {
			if relation.Edges > 0 && !covered[i] {
				t.Fatalf("%q leaves out %s in\n%s", Derive(g), relation.Name, &text)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	g := graphtest.Parse(f, "a:0 p:0\np:0 p:1 @cites>\np:1 f-o-s:0\na:0 p:1 @a-p")
	for _, seed := range []string{"a-p-a", "p-~cites-p-f-o-s-p", "a-a_p-p-a-", "--"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(g, text)
		for i, step := range path.Steps {
			if next := path.Steps[(i+1)%len(path.Steps)]; err != nil || &g.Types[step.Links[step.Low].To] != next.Type {
				t.Fatalf("step %d of %q does not lead to the next", i, text)
			}
		}
	})
}

// BenchmarkHubStep shows that a step costs the same at any degree.
func BenchmarkHubStep(b *testing.B) {
	for _, degree := range []int{100, 100_000} {
		var text strings.Builder
		for i := range degree {
			fmt.Fprintf(&text, "hub:0 leaf:%d %d\n", i, 1+i%7)
		}
		g := graphtest.Parse(b, text.String())
		walker, starts := guided(b, g, "hub-leaf-hub", 80), make([]uint32, 128)
		b.Run(fmt.Sprint(degree), func(b *testing.B) {
			var batch model.Batch
			for b.Loop() {
				batch.Reset(batch.Random)
				walker.Sample(starts, nil, &batch)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(batch.Nodes)), "ns/step")
		})
	}
}
