package partition

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

func TestEveryNodeHasOneRowOnOneShard(t *testing.T) {
	for _, nodes := range []int{0, 1, 2, 100, graph.MaxNodes} {
		for count := 1; count <= 7; count++ {
			rows := 0
			for index := range count {
				rows += Shard{index, count}.Rows(nodes)
			}
			if rows != nodes {
				t.Errorf("%d shards hold %d rows of %d", count, rows, nodes)
			}
			for node := max(nodes-20, 0); node < nodes; node++ {
				index, row := Locate(uint32(node), count)
				if shard := (Shard{index, count}); shard.Node(row) != uint32(node) || int(row) >= shard.Rows(nodes) {
					t.Errorf("node %d is row %d of %v", node, row, shard)
				}
			}
		}
	}
}

// communities has 8 interleaved groups of users and items, with one edge in 20 between groups.
// Users start samples, some of them ten times the work of others.
func communities(t *testing.T) (*graph.Graph, *model.Model) {
	var text strings.Builder
	random := rng.New(1)
	for user := range uint32(2000) {
		for range 8 {
			item := random.Below(100)*8 + user%8
			if random.Below(20) == 0 {
				item = random.Below(800)
			}
			fmt.Fprintf(&text, "user:%d item:%d\n", user, item)
		}
	}
	g := graphtest.Parse(t, text.String())
	users := g.TypeOf(graphtest.Node(g, "user:0"))
	stage := &model.Stage{
		Passes: 2, UnitWork: 20,
		Work: func(node uint32) float32 {
			if g.TypeOf(node) != users {
				return 0
			}
			return float32(1 + 9*(node%5/4))
		},
		Sample: func(nodes []uint32, _ int, batch *model.Batch) { batch.Nodes = append(batch.Nodes, nodes...) },
	}
	return g, &model.Model{Layout: model.Layout{Nodes: g.Nodes()}, Stages: []*model.Stage{stage}}
}

func TestLocalityCutsFewerEdgesAtTheSameBalance(t *testing.T) {
	g, m := communities(t)
	hash, locality := Plans(g, m, 0)[0].Measure(g, 8), Plans(g, m, 8)[0].Measure(g, 8)
	if hash.EdgeCut < 0.85 || locality.EdgeCut > 0.6 || max(hash.Balance, locality.Balance) > 1.1 {
		t.Errorf("hash: %+v; locality: %+v", hash, locality)
	}
}

func TestEachPassSamplesEveryStartOnceInEveryProcess(t *testing.T) {
	g, m := communities(t)
	starts := func(parts int) (nodes []uint32) {
		var batch model.Batch
		plan := Plans(g, m, parts)[0]
		for unit := range plan.Chunks() {
			plan.Sample(plan.Chunks()+unit, &batch)
			nodes = append(nodes, batch.Nodes...)
		}
		return nodes
	}
	for _, parts := range []int{0, 3, MaxParts} {
		nodes := starts(parts)
		if !slices.Equal(nodes, starts(parts)) {
			t.Errorf("%d parts: two plans differ", parts)
		}
		if slices.Sort(nodes); len(nodes) != 2000 || len(slices.Compact(nodes)) != 2000 {
			t.Errorf("%d parts: a pass has %d starts", parts, len(nodes))
		}
	}
}
