package report

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/rng"
)

// The page's scores are a quick look; eval gives them in full.
const (
	maxScoredNodes = 10_000
	scoreRepeats   = 3
)

type labelScores struct {
	eval.Classification
	// Scored is how many of the labelled nodes were sampled.
	Scored     int
	HasSplit   bool
	Clustering eval.ClusterScore
	Chart      chart
	// Problem says why there are no scores.
	Problem string
}

func scoreLabels(ctx context.Context, sets []*eval.Labelled, seed uint64) ([]labelScores, error) {
	all := make([]labelScores, len(sets))
	for i, set := range sets {
		// Labels that cannot be scored still colour the map.
		if err := all[i].fill(ctx, *set, seed); errors.Is(err, fault.ErrBadInput) {
			all[i].Problem = err.Error()
		} else if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *labelScores) fill(ctx context.Context, set eval.Labelled, seed uint64) (err error) {
	random := rng.New(seed)
	s.HasSplit = slices.ContainsFunc(set.Nodes, func(node eval.LabelledRow) bool { return node.Split == input.Test })
	set.Nodes = choose(set.Nodes, maxScoredNodes, &random)
	s.Scored = len(set.Nodes)
	if s.Classification, err = set.Classify(ctx, eval.Splits{Shares: eval.DefaultShares, Repeats: scoreRepeats, Seed: seed}); err != nil {
		return err
	}
	if !set.MultiLabel {
		if s.Clustering, err = set.Cluster(ctx, seed); err != nil {
			return err
		}
	}
	micro, macro := series{name: "Micro-F1"}, series{name: "Macro-F1"}
	for _, score := range s.Scores {
		micro.points = append(micro.points, plotter.XY{X: 100 * score.Share, Y: score.MicroF1})
		macro.points = append(macro.points, plotter.XY{X: 100 * score.Share, Y: score.MacroF1})
	}
	s.Chart, err = newChart("F1 by training share", "% of labels trained on", false, micro, macro)
	return err
}
