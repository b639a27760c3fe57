package bine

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
	"github.com/hetvec/hetvec/internal/rng"
)

func parse(t *testing.T, text string) (*graph.Graph, *bipartite) {
	t.Helper()
	g := graphtest.Parse(t, text)
	views, err := chooseSides(g, "")
	if err != nil {
		t.Fatal(err)
	}
	return g, newBipartite(g.Nodes(), views)
}

func TestRefusalsNameTheRelation(t *testing.T) {
	for _, c := range []struct{ edges, relation, want string }{
		{"u:a i:x @plays\nu:a u:b @friend", "", "relation friend joins u to u"},
		{"u:a i:x @plays\nu:a u:b @friend", "friend", "relation friend joins u to u"},
		{"u:a i:x @plays\ni:x t:rock @tagged", "", "relation tagged joins i to t while plays joins u to i"},
		{"node:a node:x @plays", "", "relation plays joins node to node; if its columns are users and items"},
		{"u:a i:x @plays", "buys", `no relation "buys"; it has plays`},
		{"u:a i:x 0 @plays", "plays", "relation plays has no edges"},
	} {
		_, err := chooseSides(graphtest.Parse(t, c.edges), c.relation)
		if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with relation %q: got %v, want %q", c.edges, c.relation, err, c.want)
		}
	}
}

func TestRelationsBetweenTheSidesAreMergedInEitherDirection(t *testing.T) {
	g, b := parse(t, "u:a i:x 2 @plays\nu:a i:y 1 @plays\ni:x u:a 3 @shown>\nu:b i:x @buys>")
	for node, want := range map[string][]float32{"u:a": {5, 1}, "u:b": {1}, "i:x": {5, 1}, "i:y": {1}} {
		if _, got := b.edgesOf(graphtest.Node(g, node)); !slices.Equal(got, want) {
			t.Errorf("%s has weights %v, want %v", node, got, want)
		}
	}
}

// W = [1 1 0; 0 1 1; 0 0 1] has the singular vectors sin(2πk/7) and sin(πk/7), in some order.
const chain = "u:a i:x\nu:a i:y\nu:b i:y\nu:b i:z\nu:c i:z"

func TestCentralityWorkedOut(t *testing.T) {
	low, middle, high := math.Sin(math.Pi/7), math.Sin(2*math.Pi/7), math.Sin(3*math.Pi/7)
	between := (middle - low) / (high - low)
	for edges, want := range map[string][]float64{
		chain: {between, 1, 0, 0, 1, between},
		// One item: the users' scores are their weights.
		"u:a i:x 1\nu:b i:x 2\nu:c i:x 5": {0, 0.25, 1, 0},
		// The weaker component fades away.
		"u:a i:x 3\nu:b i:y 1":               {1, 0, 1, 0},
		"u:a i:x\nu:a i:y\nu:b i:x\nu:b i:y": {0, 0, 0, 0},
		"u:a i:x 1e30\nu:b i:x 1e-30":        {1, 0, 0},
	} {
		_, b := parse(t, edges)
		got := centrality(b)
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
			t.Errorf("%q: got %v, want %v", edges, got, want)
		}
	}
}

func TestWalkCountsFollowCentrality(t *testing.T) {
	_, b := parse(t, chain+"\nu:alone")
	// The middle nodes have centrality 0.643, and 32 times that is 20.6.
	if got, want := walkCounts(b, 2, 32), []uint32{21, 32, 2, 0, 2, 32, 21}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantSteps(t *testing.T, s *stepper, from uint32, want map[uint32]float64) {
	t.Helper()
	const draws = 20_000
	random, got, total := rng.New(1), map[uint32]float64{}, 0.0
	for range draws {
		pair := []uint32{from, from}
		s.advance(pair, &random)
		got[pair[0]] += 0.5
		got[pair[1]] += 0.5
	}
	for _, weight := range want {
		total += weight
	}
	for node := range uint32(s.nodes()) {
		share := want[node] / total
		if math.Abs(got[node]/draws-share) > 5*math.Sqrt(share*(1-share)/(2*draws)) {
			t.Errorf("from %d to %d: share %v, want %v", from, node, got[node]/draws, share)
		}
	}
}

func TestStepWorkedOut(t *testing.T) {
	const a, b, c, d, x, y = 0, 1, 2, 3, 4, 5
	_, graph := parse(t, "u:a i:x 2\nu:a i:y 1\nu:a i:own 100\nu:b i:x 3\nu:b i:y 4\nu:c i:y 5\nu:d i:apart 1")
	s := newStepper(graph)
	wantSteps(t, s, a, map[uint32]float64{b: 2*3 + 1*4, c: 1 * 5})
	wantSteps(t, s, c, map[uint32]float64{a: 5 * 1, b: 5 * 4})
	wantSteps(t, s, x, map[uint32]float64{y: 2*1 + 3*4, y + 1: 2 * 100})
	if !s.stranded[d] || s.stranded[a] {
		t.Errorf("stranded = %v, want d and its item", s.stranded)
	}
}

func TestStepLeavesANodeThatHoldsNearlyAllTheWeight(t *testing.T) {
	_, b := parse(t, "u:a i:x 1e30\nu:b i:x 1e-10\nu:c i:x 3e-10")
	wantSteps(t, newStepper(b), 0, map[uint32]float64{1: 1, 2: 3})
}

func TestStepMatchesTheProjectedGraph(t *testing.T) {
	random := rng.New(2)
	var edges strings.Builder
	for range 25 {
		fmt.Fprintf(&edges, "u:%d i:%d %d\n", random.Below(8), random.Below(6), 1<<random.Below(7))
	}
	_, b := parse(t, edges.String())
	s := newStepper(b)
	for from := range uint32(b.nodes()) {
		projected := map[uint32]float64{}
		vias, outward := b.edgesOf(from)
		for i, via := range vias {
			ends, onward := b.edgesOf(via)
			for j, end := range ends {
				projected[end] += float64(outward[i] * onward[j])
			}
		}
		delete(projected, from)
		wantSteps(t, s, from, projected)
	}
}

func TestBucketsWorkedOut(t *testing.T) {
	var multipliers [bands]uint64
	for band := range multipliers {
		multipliers[band] = 1
	}
	// Under the multiplier -1 the order is reversed, so the largest hash decides.
	multipliers[bands-1] = math.MaxUint64
	set := []uint32{1, 2, 3}
	hashes := []uint64{rng.Mix(1), rng.Mix(2), rng.Mix(3)}
	least, last := rng.Mix(slices.Min(hashes))>>48, rng.Mix(-slices.Max(hashes))>>48
	word := least * 0x0001_0001_0001_0001
	if got, want := minHash(set, 0, &multipliers), (buckets{word, word, word, word&^0xffff | last}); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestBucketsAreSharedOnlyByAWholeBand(t *testing.T) {
	for _, difference := range []uint64{0x0001_0001_0001_0001, 0x8000_8000_8000_8000, 0x0100_00ff_ff00_0001} {
		apart := buckets{difference, difference, difference, difference}
		if apart.shares(&buckets{}) {
			t.Errorf("%x shares a bucket with zeros", apart)
		}
		for band := range bands {
			near := apart
			if near[band/4] &^= 0xffff << (band % 4 * 16); !near.shares(&buckets{}) {
				t.Errorf("%x shares no bucket with zeros", near)
			}
		}
	}
}

func TestBucketsAreSharedAsOftenAsTheoryHasIt(t *testing.T) {
	var edges strings.Builder
	for user, first := range []int{0, 0, 10, 11, 9} {
		for item := range 11 {
			fmt.Fprintf(&edges, "u:%d i:%d\n", user, first+item)
		}
	}
	_, b := parse(t, edges.String())
	const seeds = 2000
	for other, jaccard := range map[int]float64{1: 1, 2: 1.0 / 21, 3: 0, 4: 2.0 / 20} {
		shared := 0.0
		for seed := range uint64(seeds) {
			if all := hashBuckets(b, seed); all[0].shares(&all[other]) {
				shared++
			}
		}
		if want := 1 - math.Pow(1-jaccard, bands); math.Abs(shared/seeds-want) > 0.002+4*math.Sqrt(want*(1-want)/seeds) {
			t.Errorf("Jaccard %.3f: share %v, want %v", jaccard, shared/seeds, want)
		}
	}
}
