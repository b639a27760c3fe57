// Package bine is BiNE (Gao et al., SIGIR 2018), which embeds a weighted bipartite graph by
// joining a term for its edges with skip-gram terms for walks that stay on one side.
package bine

import (
	"fmt"
	"math"
	"sync"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
)

// New returns the model of g and fills its defaults into s.
func New(g *graph.Graph, s *config.Settings) (*model.Model, error) {
	views, err := chooseSides(g, s.BiNE.Relation)
	if err != nil {
		return nil, err
	}
	nodes, edges := measure(views)
	factors, err := resolve(s, 2*float64(edges)/float64(nodes))
	if err != nil {
		return nil, err
	}
	settings, maxRate, averaged := *s, float32(math.Inf(1)), false
	if stable := stableRate(s, factors); s.BiNE.Objective == config.RankingObjective {
		// Averaging only pays if the rate has room to rise.
		maxRate, averaged = float32(max(s.Rate, stable)), 2*s.Rate <= stable
	}
	prepared := sync.OnceValue(func() *corpus { return newCorpus(newBipartite(g.Nodes(), views), &settings, factors) })
	parts := model.PartSet{model.Embedding: true, model.Context: factors.walks != [sides]float32{}}
	stage := &model.Stage{
		Name: config.BiNE, Passes: s.Epochs, UnitWork: unitWork(edges, s.Epochs),
		Reads: parts, Writes: parts, Averaged: averaged,
		Rate:   model.LinearDecay(s.Rate),
		Work:   func(node uint32) float32 { return prepared().work(node) },
		Sample: func(nodes []uint32, _ int, batch *model.Batch) { prepared().sample(nodes, batch) },
		Bind: func(block *model.Block, _ []*model.Batch, threads int) (trainers []model.Trainer) {
			for range threads {
				trainers = append(trainers, newTrainer(prepared(), block, maxRate).train)
			}
			return trainers
		},
	}
	return &model.Model{
		Layout:       model.Layout{Nodes: g.Nodes(), Dim: s.Dim, Seed: s.Seed, Init: initial(s)},
		Stages:       []*model.Stage{stage},
		SamplerBytes: corpusBytesPerEdge*int64(edges) + corpusBytesPerNode*int64(g.Nodes()),
		Notes:        []string{fmt.Sprintf("the users are type %s and the items type %s", views[users].Name, views[items].Name)},
	}, nil
}

// unitWork keeps units small enough for a cluster's workers to have many rounds each, and
// large enough to mix the edges of many users.
func unitWork(edges, passes int) int { return min(max(edges*passes/8192, 512), 8192) }

// initial leaves the context vectors at zero, as word2vec does.
func initial(s *config.Settings) [model.Parts]model.Init {
	if s.BiNE.Objective == config.PaperObjective {
		return [model.Parts]model.Init{model.Embedding: {High: 1, Unit: true}}
	}
	spread := float32(0.1 / math.Sqrt(float64(s.Dim)))
	return [model.Parts]model.Init{model.Embedding: {Low: -spread, High: spread}}
}
