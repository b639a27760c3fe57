package skipgram

import (
	"math"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

func TestBrakeAnswersBadBatchesDownToTheChosenRate(t *testing.T) {
	const guess = 6 * math.Ln2
	var loss float64
	var used float32
	train := newBrake(&config.Settings{Rate: 0.025, Negatives: 5}).fit(func(_ *model.Batch, rate float32) model.Stats {
		used = rate
		return model.Stats{Loss: 100 * loss, Terms: 100}
	})
	for i, step := range []struct {
		asked, want float32
		loss        float64
	}{
		{0.07, 0.07, guess}, {0.07, 0.07, 2 * guess}, {0.07, 0.049, 1}, {0.07, 0.049, 9}, {0.07, 0.0343, 9},
		{0.07, 0.025, 9}, {0.07, 0.025, 1}, {0.01, 0.01, 1},
	} {
		loss = step.loss
		if train(nil, step.asked); math.Abs(float64(used-step.want)) > 1e-6 {
			t.Errorf("batch %d had the rate %v, want %v", i, used, step.want)
		}
	}
}

func TestALongJobBearsAWorkersHighestRate(t *testing.T) {
	g, _ := generate.Graph(2000, 1)
	s := config.Settings{Metapaths: []string{"author-paper-venue-paper-author"}}
	if err := s.Normalize(); err != nil {
		t.Fatal(err)
	}
	m, err := New(g, &s)
	if err != nil {
		t.Fatal(err)
	}
	stage, block, nodes := m.Stages[0], initialBlock(t, m.Layout), make([]uint32, g.Nodes())
	for node := range nodes {
		nodes[node] = uint32(node)
	}
	block.Nodes = nodes
	var last model.Stats
	for pass := range 20 {
		var round []*model.Batch
		for starts := range slices.Chunk(nodes, 50) {
			batch := &model.Batch{Random: rng.New(uint64(pass), uint64(starts[0]))}
			stage.Sample(starts, pass, batch)
			round = append(round, batch)
		}
		train := stage.Bind(block, round, 1)[0]
		last = model.Stats{}
		for _, batch := range round {
			last.Add(train(batch, stage.SharedRate(0, 16)))
		}
	}
	if loss := last.MeanLoss(); !(loss < 3) {
		t.Errorf("the loss is %v", loss)
	}
}
