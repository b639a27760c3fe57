package split

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result/resulttest"
	"github.com/hetvec/hetvec/internal/rng"
)

// row is an edge by its text, with its ends in order unless it is directed.
type row struct{ relation, from, to string }

func (r row) pair() row { return row{"", min(r.from, r.to), max(r.from, r.to)} }

func rowsOf(g *graph.Graph) map[row]float32 {
	rows := map[row]float32{}
	for i, r := range g.Relations {
		for e := range edges(g, i) {
			key, weight := row{r.Name, graphtest.Name(g, e.from), graphtest.Name(g, e.to)}, float32(1)
			if !r.Directed {
				key.from, key.to = key.pair().from, key.pair().to
			}
			if r.Weighted {
				weight = g.Types[r.From].Weights[e.position]
			}
			rows[key] = weight
		}
	}
	return rows
}

func splitAndLoad(t *testing.T, g *graph.Graph, options Options) (summary *Summary, train, test *graph.Graph) {
	t.Helper()
	dir := t.TempDir()
	summary, err := Write(t.Context(), g, dir, options)
	if err != nil {
		t.Fatal(err)
	}
	load := func(path string, wanted func(graph.Relation) bool) *graph.Graph {
		var reading input.Options
		for _, r := range g.Relations {
			if r.Directed && wanted(r) {
				reading.Directed = append(reading.Directed, r.Name)
			}
		}
		loaded, err := input.Load(t.Context(), []string{filepath.Join(dir, path)}, reading)
		if err != nil {
			t.Fatal(err)
		}
		return loaded
	}
	return summary, load(summary.Train, func(graph.Relation) bool { return true }),
		load(summary.Test, func(r graph.Relation) bool { return r.Name == summary.Relation })
}

// tangle is dense enough that most pairs are repeated, reversed and in several relations.
func tangle(t *testing.T) *graph.Graph {
	random := rng.New(1)
	var text strings.Builder
	for range 60 {
		for _, line := range []string{
			"user:%d item:%d 0.1 @plays", "item:%d user:%d @shown>", "user:%d user:%d 3e9 @friend", "user:%d user:%d @follows>", "item:%d tag:%d @has",
		} {
			fmt.Fprintf(&text, line+"\n", random.Below(9), random.Below(9))
		}
	}
	return graphtest.Parse(t, text.String())
}

func TestNothingLeaksAndNothingElseIsLost(t *testing.T) {
	g := tangle(t)
	for _, r := range g.Relations {
		summary, train, test := splitAndLoad(t, g, Options{Relation: r.Name, Share: 0.25})
		held, pairs := map[row]bool{}, map[row]bool{}
		for key := range rowsOf(test) {
			held[key.pair()] = true
		}
		wantTrain, wantTest := map[row]float32{}, map[row]float32{}
		for key, weight := range rowsOf(g) {
			if key.relation == r.Name && key.from != key.to {
				pairs[key.pair()] = true
			}
			if !held[key.pair()] {
				wantTrain[key] = weight
			} else if key.relation == r.Name {
				wantTest[key] = weight
			}
		}
		if !maps.Equal(rowsOf(train), wantTrain) || !maps.Equal(rowsOf(test), wantTest) {
			t.Errorf("%s: got %v and %v, want %v and %v", r.Name, rowsOf(train), rowsOf(test), wantTrain, wantTest)
		}
		if want := int(math.Round(float64(len(pairs)) / 4)); len(held) != want {
			t.Errorf("%s: %d pairs were held out, want %d", r.Name, len(held), want)
		}
		want := [3]int{len(wantTrain), len(wantTest), len(rowsOf(g)) - len(wantTrain) - len(wantTest)}
		if got := [3]int{int(summary.TrainEdges), int(summary.TestEdges), int(summary.Dropped)}; got != want {
			t.Errorf("%s: counted %v, want %v", r.Name, got, want)
		}
	}
}

func TestEveryPairIsEquallyLikely(t *testing.T) {
	g := graphtest.Parse(t, "u:1 u:2 @f>\nu:2 u:1 @f>\nu:3 u:1 @f>\nu:2 u:3 @f>\nu:3 u:4 @f>")
	const seeds = 2000
	counts := map[edge]float64{}
	for seed := range uint64(seeds) {
		h, err := choose(g, 0, 0.25, seed)
		if err != nil {
			t.Fatal(err)
		}
		for e := range edges(g, 0) {
			if h.holds(e) {
				counts[e]++
			}
		}
	}
	for e := range edges(g, 0) {
		if math.Abs(counts[e]/seeds-0.25) > 0.04 {
			t.Errorf("%v was held out %v times in %d", e, counts[e], seeds)
		}
	}
}

func TestAwkwardTextSurvives(t *testing.T) {
	// The first pair of types makes a header that could pass for an edge.
	for _, types := range [][2]string{{"plain", "nan"}, {"user", "item"}, {"user", "label"}, {"source", "target"}, {"team1", "team2"}} {
		var b graph.Builder
		from, to := b.Type(types[0]), b.Type(types[1])
		relation := b.Relation("likes", from, to, false)
		var names graph.Strings
		for _, id := range resulttest.AwkwardText {
			if strings.ContainsAny(id, "\r\n") {
				continue
			}
			b.Edge(relation, b.Node(from, []byte(id)), b.Node(to, []byte(id)))
			b.Edge(relation, b.Node(from, []byte(id)), b.Node(to, []byte("other")))
			names.Append([]byte("name\nof " + id))
		}
		b.SetNames(from, names)
		g, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		_, train, test := splitAndLoad(t, g, Options{Share: 0.3})
		got := rowsOf(train)
		if maps.Copy(got, rowsOf(test)); !maps.Equal(got, rowsOf(g)) {
			t.Errorf("%v: got %v, want %v", types, got, rowsOf(g))
		}
		for i := range int(train.Types[0].Count) {
			if id := train.Types[0].IDs.At(i); string(train.Types[0].Names.At(i)) != "name of "+string(id) {
				t.Errorf("%v: %q is named %q", types, id, train.Types[0].Names.At(i))
			}
		}
	}
}

func TestAnIDThatCannotBeWrittenIsRefused(t *testing.T) {
	g := tangle(t)
	g.Types[0].IDs.Bytes[0] = '\n'
	if _, err := Write(t.Context(), g, t.TempDir(), Options{Relation: "plays", Share: 0.5}); !errors.Is(err, fault.ErrBadInput) {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsReplaced(t *testing.T) {
	dir := t.TempDir()
	table := filepath.Join(dir, "train.tsv")
	if err := os.WriteFile(table, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{dir, table} {
		if _, err := Write(t.Context(), tangle(t), out, Options{Relation: "plays", Share: 0.5}); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("writing to %s gave %v", out, err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(table); len(entries) != 1 || string(text) != "mine" {
		t.Errorf("the folder now holds %v, and the table %q", entries, text)
	}
}

func TestFailuresLeaveNothing(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, options := range map[string]Options{
		"choose a relation": {Share: 0.2},
		"no relation":       {Relation: "buys", Share: 0.2},
		"above 0":           {Relation: "plays", Share: math.NaN()},
		"empty":             {Relation: "plays", Share: 0.001},
		"canceled":          {Relation: "plays", Share: 0.2},
	} {
		dir := t.TempDir()
		_, err := Write(cancelled, tangle(t), dir, options)
		if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(entries) > 0 {
			t.Errorf("%+v: got %v and %v, want %q and an empty folder", options, err, entries, want)
		}
	}
}
