package nshe

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/model"
)

func TestFinalVectorsUseWholeNeighbourhoods(t *testing.T) {
	const dim = 20
	for layers := 1; layers <= 3; layers++ {
		// Pieces of 1 need more stand-ins than there are nodes, and have to grow.
		for _, pieceSize := range []int{1, 8, exactRows} {
			n := newNetwork(newTopology(randomGraph(t, "tangle", 30)), settingsFor(t, dim, config.NSHESettings{Layers: layers}))
			block := randomBlock(t, n, dim)
			want := exactReference(n, block)

			m := &model.Model{Layout: model.Layout{Nodes: n.Nodes()}}
			m.Stages, m.Output = newExact(n, pieceSize).stages()
			if hasHubs := len(m.Stages) > 1+layers; hasHubs != (pieceSize < exactRows) {
				t.Fatalf("pieces of %d give %d stages", pieceSize, len(m.Stages))
			}
			for i, stage := range m.Stages {
				train := stage.Bind(block, nil, 1)[0]
				for range 2 { // as after a failure
					eachBatch(m, i, func(batch *model.Batch, _ float64) { train(batch, 0) })
				}
			}
			for node := range want {
				got := widen(block.Vectors[m.Output].Row(node))
				addScaled(got, -1, atLength(want[node], 1))
				if miss := math.Sqrt(dot(got, got)); n.degree(uint32(node)) > 0 && !(miss < 1e-4) {
					t.Fatalf("%d layers, pieces of %d: node %d is off by %v", layers, pieceSize, node, miss)
				}
			}
		}
	}
}

func exactReference(n *network, block *model.Block) [][]float64 {
	p, all := propagation(n), make([]uint32, n.Nodes())
	for i := range all {
		all[i] = uint32(i)
	}
	counts := slices.Repeat([]uint32{uint32(len(all))}, len(n.convolutions))
	return newReference(n, block).embed(all, counts, func(i int) ([]uint32, []float64) { return all, p[i] })
}

func TestAHubDoesNotEnlargeAnyBatch(t *testing.T) {
	var text strings.Builder
	for user := range 50_000 {
		fmt.Fprintf(&text, "user:%d item:0\n", user)
	}
	s := settingsFor(t, 4, config.NSHESettings{Layers: 2})
	s.Epochs = 1
	m, err := New(graphtest.Parse(t, text.String()), s)
	if err != nil {
		t.Fatal(err)
	}
	for stage := 1; stage < len(m.Stages); stage++ {
		eachBatch(m, stage, func(batch *model.Batch, _ float64) {
			if len(batch.Nodes) > 2*exactRows {
				t.Fatalf("a batch of stage %q has %d rows", m.Stages[stage].Name, len(batch.Nodes))
			}
		})
	}
}
