package graph

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
)

func encode(g *Graph) []byte {
	var file bytes.Buffer
	_, _ = g.WriteTo(&file)
	return file.Bytes()
}

// smallGraph is a0-b0, a0-b1 and a1-b1, with weights, names and features.
func smallGraph(t testing.TB) *Graph {
	var b Builder
	r := b.Relation("r", b.Type("a"), b.Type("b"), false)
	for _, pair := range []string{"00", "01", "11"} {
		b.WeightedEdge(r, b.Node(0, []byte(pair[:1])), b.Node(1, []byte(pair[1:])), 2)
	}
	b.SetNames(0, Strings{[]byte("xyz"), []uint64{1, 3}})
	b.SetFeatures(1, []float32{1, 2, 3, 4, 5, 6}, 3)
	g, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestSaveAndOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "graph")
	graphs := []*Graph{smallGraph(t)}
	for seed := range uint64(10) {
		g, _ := randomGraph(t, seed, 40)
		graphs = append(graphs, g)
	}
	fingerprints := map[string]bool{}
	for _, g := range graphs {
		if _, err := g.Save(path); err != nil {
			t.Fatal(err)
		}
		opened, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if opened.Fingerprint() != g.Fingerprint() || !maps.Equal(arcsOf(opened), arcsOf(g)) || !slices.Equal(opened.Relations, g.Relations) {
			t.Error("the opened graph differs")
		}
		if err := errors.Join(opened.Close(), opened.Close(), g.Close()); err != nil {
			t.Error(err)
		}
		fingerprints[g.Fingerprint()] = true
	}
	if len(fingerprints) != len(graphs) {
		t.Error("different graphs share a fingerprint")
	}
}

func TestDamageIsFound(t *testing.T) {
	file := encode(smallGraph(t))
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 4
		for _, damaged := range [][]byte{flipped, file[:i]} {
			if _, err := decode(damaged); err == nil {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
	file[len(magic)]++
	path := filepath.Join(t.TempDir(), "graph")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestFalsehoodsWithAGoodChecksumAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(g *Graph){
		"neighbour past the end":  func(g *Graph) { g.Types[0].Neighbours[2] = 4 },
		"neighbour of wrong type": func(g *Graph) { g.Types[0].Neighbours[0] = 1 },
		"unsorted":                func(g *Graph) { slices.Reverse(g.Types[0].Neighbours[:2]) },
		"one-way edge":            func(g *Graph) { g.Types[0].Neighbours[2] = 2 },
		"offset":                  func(g *Graph) { g.Types[0].Offsets[1] = 9 },
		"id":                      func(g *Graph) { g.Types[0].IDs.Ends[0] = 9 },
		"names":                   func(g *Graph) { g.Types[0].Names.Append(nil) },
		"weight":                  func(g *Graph) { g.Types[0].Weights[0] = 0 },
		"no weights":              func(g *Graph) { g.Types[0].Weights = nil },
		"feature":                 func(g *Graph) { g.Types[1].Features[0] = float32(math.NaN()) },
		"feature width":           func(g *Graph) { g.Types[1].FeatureWidth = 4 },
		"relation":                func(g *Graph) { g.Relations[0].To = 2 },
		"edge count":              func(g *Graph) { g.Relations[0].Edges++ },
	} {
		g := smallGraph(t)
		spoil(g)
		if _, err := decode(encode(g)); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	other, _ := randomGraph(f, 3, 6)
	for _, g := range []*Graph{smallGraph(f), other} {
		f.Add(bytes.Join(g.sections(), nil))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		g, err := decode(slices.Concat(body, checksum(body)))
		if err != nil {
			return
		}
		for a := range arcsOf(g) {
			g.Types[a.fromType].IDs.At(int(a.from))
		}
		for i := range g.Types {
			if slices.ContainsFunc(g.Types[i].Neighbours, func(node uint32) bool { return int(node) >= g.Nodes() }) {
				t.Fatal("accepted a neighbour that is no node")
			}
		}
	})
}
