package nshe

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/model"
)

func connected(a [][]float64, nodes []uint32) bool {
	reached := []uint32{nodes[0]}
	for next := 0; next < len(reached); next++ {
		for _, node := range nodes {
			if a[reached[next]][node] > 0 && !slices.Contains(reached, node) {
				reached = append(reached, node)
			}
		}
	}
	return len(reached) == len(nodes)
}

func TestInstancesAreRealAndNegativesAreNot(t *testing.T) {
	for schema := range schemas {
		n := newNetwork(newTopology(randomGraph(t, schema, 12)), settingsFor(t, 4, config.NSHESettings{}))
		a, s := adjacency(n), newSampler(n)
		targets, negatives := map[int]bool{}, 0
		for seed := range uint64(30) {
			batch, m := sampleAll(s, seed)
			for _, r := range records(n, m) {
				var nodes []uint32
				for kind, place := range r.members {
					if nodes = append(nodes, batch.Nodes[place]); n.TypeOf(nodes[kind]) != kind {
						t.Fatalf("%s: member %d of %v has the wrong type", schema, kind, nodes)
					}
				}
				if targets[r.target] = true; !connected(a, nodes) {
					t.Fatalf("%s: instance %v is not connected", schema, nodes)
				}
				for _, place := range r.falseTargets {
					negatives++
					if nodes[r.target] = batch.Nodes[place]; n.TypeOf(nodes[r.target]) != r.target || connected(a, nodes) {
						t.Fatalf("%s: %v is no negative", schema, nodes)
					}
				}
			}
		}
		if len(targets) != len(n.Types) || negatives < 1000 {
			t.Errorf("%s: only %d types of target and %d negatives", schema, len(targets), negatives)
		}
	}
}

func TestATypeWithOneNodeGetsNoFalseTargets(t *testing.T) {
	g := graphtest.Parse(t, "a:0 p:0\na:1 p:1\np:0 v:0\np:1 v:0")
	n := newNetwork(newTopology(g), settingsFor(t, 4, config.NSHESettings{}))
	_, m := sampleAll(newSampler(n), 1)
	if len(records(n, m)) != g.Nodes() {
		t.Fatalf("%d instances for %d nodes", len(records(n, m)), g.Nodes())
	}
	for _, r := range records(n, m) {
		if name := g.Types[r.target].Name; (name == "v") != (len(r.falseTargets) == 0) {
			t.Errorf("a target of type %s has %d false targets", name, len(r.falseTargets))
		}
	}
}

func TestPairsEstimateTheMeanOverEdges(t *testing.T) {
	n := newNetwork(newTopology(randomGraph(t, "tangle", 10)), settingsFor(t, 4, config.NSHESettings{Variant: config.PairwiseVariant}))
	a, s := adjacency(n), newSampler(n)
	const batches = 3000
	got := map[[2]uint32]float64{}
	for seed := range uint64(batches) {
		batch, m := sampleAll(s, seed)
		for i, weight := range m.pairWeights {
			u, v := batch.Nodes[m.pairs[2*i]], batch.Nodes[m.pairs[2*i+1]]
			if weight < 0 && (u == v || a[u][v] > 0) || weight > 0 && a[u][v] == 0 {
				t.Fatalf("pair %d-%d has weight %v, and its edge %v", u, v, weight, a[u][v])
			}
			got[[2]uint32{u, v}] += float64(max(weight, 0)) / (2 * batches)
		}
	}
	total := 0.0
	for _, row := range a {
		for _, weight := range row {
			total += weight
		}
	}
	for u, row := range a {
		for v, weight := range row {
			share := got[[2]uint32{uint32(u), uint32(v)}] + got[[2]uint32{uint32(v), uint32(u)}]
			if want := weight / total; math.Abs(share-want) > 0.15*want {
				t.Errorf("edge %d-%d has share %v, want %v", u, v, share, want)
			}
		}
	}
}

func TestOneHeavyEdgeDoesNotSwampItsBatch(t *testing.T) {
	text := "a:0 b:0 1e30\n"
	for i := 1; i < 50; i++ {
		text += fmt.Sprintf("a:%d b:%d 1\n", i, i)
	}
	n := newNetwork(newTopology(graphtest.Parse(t, text)), settingsFor(t, 4, config.NSHESettings{}))
	var batch model.Batch
	var m minibatch
	newSampler(n).sample([]uint32{0, 1}, &batch)
	if m.view(&batch); !near(float64(slices.Max(m.pairWeights)), maxPairWeight) {
		t.Errorf("the weights are %v", m.pairWeights)
	}
}

func TestCappedNeighboursAreUnbiased(t *testing.T) {
	const limit, batches = 3, 4000
	n := newNetwork(newTopology(randomGraph(t, "tangle", 10)), settingsFor(t, 4, config.NSHESettings{Variant: config.PairwiseVariant, Neighbours: limit}))
	s, got := newSampler(n), map[[2]int]float64{}
	for seed := range uint64(batches) {
		batch, m := sampleAll(s, seed)
		if distinct := slices.Compact(slices.Sorted(slices.Values(batch.Nodes))); len(distinct) != len(batch.Nodes) {
			t.Fatalf("a node is listed twice in %v", batch.Nodes)
		}
		for i, node := range batch.Nodes[:m.reach[0]] {
			if taken := int(m.bounds[i+1] - m.bounds[i]); taken != 1+min(limit, n.degree(node)) {
				t.Fatalf("node %d of degree %d averages %d rows", node, n.degree(node), taken)
			}
			for e := m.bounds[i]; e < m.bounds[i+1]; e++ {
				got[[2]int{int(node), int(batch.Nodes[m.sources[e]])}] += float64(m.shares[e]) / batches
			}
		}
	}
	for u, row := range propagation(n) {
		for v, want := range row {
			if share := got[[2]int{u, v}]; n.degree(uint32(u)) > 0 && math.Abs(share-want) > 0.12*want {
				t.Errorf("entry %d, %d averages %v, want %v", u, v, share, want)
			}
		}
	}
}
