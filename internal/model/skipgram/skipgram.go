// Package skipgram is metapath2vec, metapath2vec++ and deepwalk: skip-gram with negative
// sampling over random walks.
package skipgram

import (
	"cmp"
	"sync"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
)

// New fills the defaults of s and returns the model, which has one stage.
func New(g *graph.Graph, s *config.Settings) (*model.Model, error) {
	s.Length, s.Window, s.Negatives = cmp.Or(s.Length, 80), cmp.Or(s.Window, 7), cmp.Or(s.Negatives, 5)
	s.Epochs, s.Rate = cmp.Or(s.Epochs, 1), cmp.Or(s.Rate, s.DefaultRate(min(0.025, stableRate(s, 1))))
	corpus, err := newCorpus(g, s)
	if err != nil {
		return nil, err
	}

	settings := *s
	classes := []uint32{0}
	if s.Model == config.Metapath2vecPlusPlus {
		classes = typeStarts(g)
	}
	// Units are small enough for 32 workers to have many rounds each. Batches are large enough
	// for threads to meet seldom, while the rate still falls smoothly.
	tokens := int(corpus.passTokens()) * corpus.passes
	unitWork := min(max(tokens/16384, 256), 16384)
	batchWork := max(min(tokens/256, 16384), unitWork)
	brake := newBrake(s)
	var wholeNoise noise
	var surveyed sync.Once
	stage := &model.Stage{
		Name:       s.Model,
		Passes:     corpus.passes,
		Work:       corpus.work,
		UnitWork:   unitWork,
		BatchUnits: batchWork / unitWork,
		Reads:      model.BothParts,
		Writes:     model.BothParts,
		Averaged:   true,
		Rate:       model.LinearDecay(s.Rate),
		Sample:     func(nodes []uint32, _ int, batch *model.Batch) { corpus.sample(nodes, corpus.filter(), batch) },
		Bind: func(block *model.Block, round []*model.Batch, threads int) []model.Trainer {
			if round != nil {
				trainers := newTrainers(block, roundNoise(block, round, classes), &settings, threads)
				for i, train := range trainers {
					trainers[i] = brake.fit(train)
				}
				return trainers
			}
			surveyed.Do(func() { wholeNoise = newNoise(corpus.frequencies(threads), classes) })
			return newTrainers(block, wholeNoise, &settings, threads)
		},
	}
	spread := 1 / float32(s.Dim)
	return &model.Model{
		Layout: model.Layout{Nodes: g.Nodes(), Dim: s.Dim, Seed: s.Seed, Init: [model.Parts]model.Init{{Low: -spread, High: spread}}},
		Stages: []*model.Stage{stage},
		Notes:  corpus.describe(),
	}, nil
}

// stableRate bounds the rate. A tile sums its steps on a row, so what counts is the rate times
// the weight on one centre. Short jobs diverge from about 2.4 if one node is half of all tokens,
// and from above 4.8 if none stands out. Long ones can from 1.9, which is the brake's concern.
func stableRate(s *config.Settings, hubShare float64) float64 {
	tenths := max(36-80*hubShare, 12) // whole numbers, so that the default is 0.025 exactly
	return tenths / float64(10*(s.Window+1)*(s.Negatives+1))
}

func typeStarts(g *graph.Graph) []uint32 {
	starts := make([]uint32, len(g.Types))
	for t := range g.Types {
		starts[t] = g.Types[t].First
	}
	return starts
}
