package graph

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
)

// arc is one direction of an edge, with nodes numbered within their types.
type arc struct {
	relation, fromType int
	backward           bool
	from, to           uint32
}

// randomGraph builds a graph, and beside it the arcs that the stated rules call for.
func randomGraph(t testing.TB, seed uint64, edges int) (*Graph, map[arc]float32) {
	random := rand.New(rand.NewPCG(seed, 1))
	var b Builder
	for i := range 1 + random.IntN(3) {
		b.Type(fmt.Sprint("type", i))
	}
	want := map[arc]float32{}
	for i := range 1 + random.IntN(4) {
		from, to := random.IntN(len(b.types)), random.IntN(len(b.types))
		directed, weighted := random.IntN(2) == 0, random.IntN(2) == 0
		relation := b.Relation(fmt.Sprint("relation", i), from, to, directed)
		for range random.IntN(edges) {
			u, v := b.Node(from, fmt.Append(nil, random.IntN(9))), b.Node(to, fmt.Append(nil, random.IntN(9)))
			weight := float32(random.IntN(4))
			if weighted {
				b.WeightedEdge(relation, u, v, weight)
			} else {
				b.Edge(relation, u, v)
			}
			for _, a := range slices.Compact([]arc{{relation, from, false, u, v}, {relation, to, directed, v, u}}) {
				if !weighted {
					want[a] = 1
				} else if weight > 0 {
					want[a] += weight
				}
			}
		}
	}
	g, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return g, want
}

func arcsOf(g *Graph) map[arc]float32 {
	arcs := map[arc]float32{}
	for node := range uint32(g.Nodes()) {
		index := g.TypeOf(node)
		t := &g.Types[index]
		for _, link := range t.Links {
			begin, end := t.Along(link.Relation, link.Backward).Span(node)
			for i := begin; i < end; i++ {
				weight := float32(1)
				if t.Weights != nil {
					weight = t.Weights[i]
				}
				arcs[arc{link.Relation, index, link.Backward, node - t.First, t.Neighbours[i] - g.Types[link.To].First}] += weight
			}
		}
	}
	return arcs
}

func TestBuildMatchesNaiveRules(t *testing.T) {
	for seed := range uint64(500) {
		edges := 60
		if seed < 2 {
			edges = 3 * chunkEdges
		}
		g, want := randomGraph(t, seed, edges)
		if got := arcsOf(g); !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		if err := g.validate(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestNodesAreNumberedByFirstAppearance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var ids Strings
	var want []uint32
	seen := map[string]uint32{}
	for range 50_000 {
		// Ids that differ only in padding, on both sides of the length that a slot holds.
		id := strings.Repeat("0", random.IntN(8)) + fmt.Sprint(random.IntN(900)) + strings.Repeat("\x00", random.IntN(2))
		if _, found := seen[id]; !found {
			seen[id] = uint32(len(seen))
		}
		ids.Append([]byte(id))
		want = append(want, seen[id])
	}
	var b Builder
	if got := b.Nodes(b.Type("a"), ids, nil); !slices.Equal(got, want) {
		t.Fatal("the numbers differ from a map's")
	}
	for id, number := range seen {
		if got, found := b.FindNode(0, slices.Clip([]byte(id))); !found || got != number {
			t.Fatalf("FindNode(%q) = %d, %v; want %d", id, got, found, number)
		}
	}
	if _, found := b.FindNode(0, []byte("absent")); found {
		t.Error("found an id that was never added")
	}
}

func TestBadWeightsAreRefused(t *testing.T) {
	for _, weights := range [][]float32{{-1}, {5, -1}, {float32(math.NaN())}, {float32(math.Inf(1))}, {3e38, 3e38}} {
		var b Builder
		r := b.Relation("r", b.Type("a"), b.Type("b"), false)
		for _, weight := range weights {
			b.WeightedEdge(r, b.Node(0, []byte("x")), b.Node(1, []byte("y")), weight)
		}
		if _, err := b.Build(); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("weights %v: got %v", weights, err)
		}
	}
}

func TestSharedRelationNamesAreQualified(t *testing.T) {
	var b Builder
	b.Relation("has", b.Type("a"), b.Type("b"), false)
	b.Relation("has", b.Type("a"), b.Type("c"), false)
	g, err := b.Build()
	if err != nil || g.Relations[0].Name != "a_has_b" || g.Relations[1].Name != "a_has_c" {
		t.Fatal(g, err)
	}
}
