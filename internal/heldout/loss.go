// Package heldout measures a walk model's loss on walks that it was not trained on.
package heldout

import (
	"slices"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/catalog"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/partition"
)

const (
	sampleTokens = 1_000_000
	// Every result is scored on the same walks, whatever seed trained it.
	sampleSeed = 0x68656c646f7574
)

// Loss returns the mean loss of one context with its negatives, as training reports it.
func Loss(g *graph.Graph, trained *result.Result) (float64, error) {
	settings := trained.Run.Settings
	context, ok := trained.Context()
	if !ok || !slices.Contains(config.WalkModels, settings.Model) {
		return 0, fault.BadInput("held-out loss needs the context vectors of a metapath2vec, metapath2vec++ or deepwalk result")
	}
	if trained.Run.Graph != g.Fingerprint() {
		return 0, fault.BadInput("the result was trained on another graph; give the tables, names and input flags that train had")
	}
	settings.Seed, settings.Walks, settings.Epochs = sampleSeed, 1000, 1
	m, err := catalog.New(g, &settings)
	if err != nil {
		return 0, err
	}
	table, err := model.NewBlock(m.Layout, g.Nodes())
	if err != nil {
		return 0, err
	}
	defer table.Free()
	for node := range g.Nodes() {
		copy(table.Vectors[model.Embedding].Row(node), trained.Vectors.Row(node))
		copy(table.Vectors[model.Context].Row(node), context.Row(node))
	}

	plan := partition.NewPlan(m, 0)
	score := plan.Stage.Bind(table, nil, 1)[0]
	var batch model.Batch
	var stats model.Stats
	for unit := 0; unit < plan.Units() && stats.Tokens < sampleTokens; unit++ {
		plan.Sample(unit, &batch)
		stats.Add(score(&batch, 0))
	}
	return stats.MeanLoss(), nil
}
