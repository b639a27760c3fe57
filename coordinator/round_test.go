package coordinator

import (
	"testing"

	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/partition"
)

func TestRoundsForEachWorker(t *testing.T) {
	const nodes = 10_000
	for name, c := range map[string]struct{ workers, tokensPerNode, least, most int }{
		"one worker is never stale":   {1, 10, 29, 31},
		"rows are reused":             {8, 2400, 30, 36},
		"rows are seldom reused":      {8, 24, 60, 90},
		"traffic no longer registers": {8, 76_800, 70, 85},
		"every row is in every round": {8, 14_400, 20, 25},
	} {
		plan := partition.NewPlan(&model.Model{
			Layout: model.Layout{Nodes: nodes},
			Stages: []*model.Stage{{Passes: 4, UnitWork: 1, Work: func(uint32) float32 { return float32(c.tokensPerNode) / 4 }}},
		}, 0)
		rounds := 0
		for left := plan.Units(); left > 0; rounds++ {
			left -= roundUnits(plan, left, c.workers, 1, 0)
		}
		if each := rounds / c.workers; each < c.least || each > c.most {
			t.Errorf("%s: %d rounds a worker, want %d to %d", name, each, c.least, c.most)
		}
	}
}

func TestLongerRoundsKeepToAThreadsLimit(t *testing.T) {
	plan := partition.NewPlan(&model.Model{
		Layout: model.Layout{Nodes: 200_000},
		Stages: []*model.Stage{{Passes: 100, UnitWork: 16384, Work: func(uint32) float32 { return 1000 }}},
	}, 0)
	unitTokens := plan.Work / float64(plan.Units())
	if tokens := float64(roundUnits(plan, plan.Units(), 8, 1, 0)) * unitTokens; tokens < maxThreadTokens || tokens > maxThreadTokens+unitTokens {
		t.Errorf("a round has %.0f tokens", tokens)
	}
}
