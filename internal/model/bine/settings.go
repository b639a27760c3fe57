package bine

import (
	"cmp"
	"strings"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
)

// maxFactor is far above any useful weight of a term, and far below overflow.
const maxFactor = 1000

// factors are the weights of the objective's terms.
type factors struct {
	walks         [sides]float32
	edges, shrink float32
}

// objectiveDefaults are the settings that differ between the objectives.
type objectiveDefaults struct {
	alpha, beta, gamma, shrink float64
	rate                       float64
	// epochs is zero where it depends on the graph.
	epochs int
}

var defaults = map[string]objectiveDefaults{
	config.RankingObjective: {alpha: 0.03, beta: 0.03, gamma: 1, shrink: 0.5, rate: 0.15},
	config.PaperObjective:   {alpha: 0.01, beta: 0.01, gamma: 0.1, shrink: 0, rate: 0.025, epochs: 100},
}

// resolve fills into s the defaults that do not depend on the graph, and checks its limits.
func resolve(s *config.Settings) (f factors, err error) {
	b := &s.BiNE
	b.Objective = strings.ToLower(cmp.Or(b.Objective, config.RankingObjective))
	d, known := defaults[b.Objective]
	if !known {
		return f, fault.BadInput("--objective is %q, but must be %s or %s", b.Objective, config.RankingObjective, config.PaperObjective)
	}
	s.Walks, s.Length, s.Window = cmp.Or(s.Walks, 32), cmp.Or(s.Length, 80), cmp.Or(s.Window, 5)
	s.Negatives, s.Epochs, s.Rate = cmp.Or(s.Negatives, 4), cmp.Or(s.Epochs, d.epochs), cmp.Or(s.Rate, d.rate)
	b.MinWalks, b.Stop = cmp.Or(b.MinWalks, 1), cmp.Or(b.Stop, 0.15)
	b.NegativeSampling = strings.ToLower(cmp.Or(b.NegativeSampling, config.LSHNegatives))

	for _, factor := range []struct {
		flag     string
		text     *config.Factor
		fallback float64
		value    *float32
	}{
		{"alpha", &b.Alpha, d.alpha, &f.walks[users]},
		{"beta", &b.Beta, d.beta, &f.walks[items]},
		{"gamma", &b.Gamma, d.gamma, &f.edges},
		{"shrink", &b.Shrink, d.shrink, &f.shrink},
	} {
		value, err := cmp.Or(*factor.text, config.NewFactor(factor.fallback)).Float64()
		if err != nil || !(value >= 0 && value <= maxFactor) {
			return f, fault.BadInput("--%s is %s, but must be from 0 to %d", factor.flag, *factor.text, maxFactor)
		}
		*factor.text, *factor.value = config.NewFactor(value), float32(value)
	}
	return f, check(s, f)
}

func check(s *config.Settings, f factors) error {
	switch b := s.BiNE; {
	case len(s.Metapaths) > 0 || len(s.Keep) > 0 || s.Subsample > 0:
		return fault.BadInput("--metapath, --keep and --subsample do not apply to bine; --relation chooses its edges")
	case f.edges == 0:
		return fault.BadInput("--gamma must be above 0, since only the edges relate the two sides")
	case s.Length < 2:
		return fault.BadInput("--length must be at least 2; --alpha 0 --beta 0 trains without walks")
	case b.MinWalks < 1 || b.MinWalks > s.Walks:
		return fault.BadInput("--min-walks is %d, but must be from 1 to --walks, which is %d", b.MinWalks, s.Walks)
	case !(b.Stop > 0 && b.Stop < 1):
		return fault.BadInput("--stop is %v, but must be above 0 and below 1", b.Stop)
	case b.NegativeSampling != config.LSHNegatives && b.NegativeSampling != config.FrequencyNegatives:
		return fault.BadInput("--negative-sampling is %q, but must be %s or %s", b.NegativeSampling, config.LSHNegatives, config.FrequencyNegatives)
	}
	return nil
}
