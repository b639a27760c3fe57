package nshe

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/partition"
)

// schemas lists relations as two types and an optional name, with > if directed.
var schemas = map[string][]string{
	"two types": {"a b"},
	"star":      {"a b", "b c", "b d"},
	"chain":     {"a b", "b c", "c d", "d e"},
	"tangle":    {"a b", "a b @likes>", "b c", "c a", "b b @cites>", "d c @in>"},
}

// randomGraph has size nodes of each type and one more a without edges. Its first relation is
// weighted, and its first two types have features of different widths.
func randomGraph(t testing.TB, schema string, size uint32) *graph.Graph {
	random := rng.New(uint64(size))
	var text strings.Builder
	for i, relation := range schemas[schema] {
		words := append(strings.Fields(relation), "")
		for range 2 * size {
			weight := ""
			if i == 0 {
				weight = fmt.Sprint(1 + random.Below(5))
			}
			// Nested draws give a few nodes many edges.
			fmt.Fprintf(&text, "%s:%d %s:%d %s %s\n", words[0], random.Below(size), words[1], random.Below(1+random.Below(size)), weight, words[2])
		}
	}
	g := graphtest.Parse(t, text.String()+"a:alone")
	for kind, width := range []int{3, 18} {
		g.Types[kind].FeatureWidth = width
		for range width * int(g.Types[kind].Count) {
			g.Types[kind].Features = append(g.Types[kind].Features, 100*random.Float32())
		}
	}
	return g
}

func settingsFor(t testing.TB, dim int, options config.NSHESettings) *config.Settings {
	s := &config.Settings{Model: config.NSHE, Dim: dim, Negatives: 2, NSHE: options}
	if err := s.NSHE.Normalize(); err != nil {
		t.Fatal(err)
	}
	return s
}

// randomBlock returns the whole table, with random input rows, weights and biases.
func randomBlock(t testing.TB, n *network, dim int) *model.Block {
	layout := model.Layout{Nodes: n.Nodes(), Dim: dim, Dense: n.denseSize()}
	layout.Init[model.Embedding] = model.Init{Low: -1, High: 1}
	block := newBlock(t, layout)
	random := rng.New(2)
	for _, l := range n.layers {
		l.randomise(block.Dense, &random)
		_, bias := l.in(block.Dense)
		for j := range l.out {
			bias[j] = random.Float32() - 0.3
		}
	}
	// Bring the encoder's values down to where it cuts some of them.
	for _, l := range slices.Concat(n.projections, n.convolutions[:len(n.convolutions)-1]) {
		_, bias := l.in(block.Dense)
		bias[0] += encoderFloor
	}
	return block
}

func newBlock(t testing.TB, layout model.Layout) *model.Block {
	block, err := model.NewBlock(layout, layout.Nodes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(block.Free)
	for node := range layout.Nodes {
		for part := range model.Parts {
			layout.InitRow(part, uint32(node), block.Vectors[part].Row(node))
		}
	}
	return block
}

// sampleAll draws one batch from every node that has an edge.
func sampleAll(s *sampler, seed uint64) (*model.Batch, *minibatch) {
	var nodes []uint32
	for node := range uint32(s.Nodes()) {
		if s.degree(node) > 0 {
			nodes = append(nodes, node)
		}
	}
	batch, m := &model.Batch{Random: rng.New(seed)}, &minibatch{}
	s.sample(nodes, batch)
	m.view(batch)
	return batch, m
}

// eachBatch visits the batches of a stage in order.
func eachBatch(m *model.Model, stage int, visit func(batch *model.Batch, progress float64)) {
	plan := partition.NewPlan(m, stage)
	var batch model.Batch
	for unit := range plan.Units() {
		plan.Sample(unit, &batch)
		visit(&batch, float64(unit)/float64(plan.Units()))
	}
}
