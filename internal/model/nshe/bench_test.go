package nshe

import (
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/partition"
)

// BenchmarkStep samples and trains one default batch.
func BenchmarkStep(b *testing.B) {
	g, _ := generate.Graph(50_000, 1)
	s := settingsFor(b, 128, config.NSHESettings{})
	s.Epochs, s.Negatives = 1, 5
	n := newNetwork(newTopology(g), s)
	stage := n.trainingStage(s)
	plan := partition.NewPlan(&model.Model{Layout: model.Layout{Nodes: g.Nodes()}, Stages: []*model.Stage{stage}}, 0)
	trainer := stage.Bind(randomBlock(b, n, s.Dim), nil, 1)[0]
	var batch model.Batch
	var total model.Stats
	for unit := 0; b.Loop(); unit++ {
		plan.Sample(unit, &batch)
		total.Add(trainer(&batch, defaultRate))
	}
	b.ReportMetric(float64(total.Tokens)/float64(b.N), "rows/op")
}
