package bine

import (
	"cmp"
	"math"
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

var defaultFactors = map[string]struct{ alpha, beta, gamma, shrink float64 }{
	config.RankingObjective: {alpha: 0.03, beta: 0.03, gamma: 1, shrink: 0.5},
	config.PaperObjective:   {alpha: 0.01, beta: 0.01, gamma: 0.1, shrink: 0},
}

// defaultSchedule moves the average node about as far as 400 steps at a rate of 0.15. With much
// less, a sparse graph gets no further than popularity. With much more, a dense one is learned by heart.
func defaultSchedule(objective string, meanDegree float64) (epochs int, rate float64) {
	if objective == config.PaperObjective {
		return 100, 0.025
	}
	const steps, fewestEpochs, mostEpochs = 400, 25, 200
	wanted := steps / meanDegree
	return min(max(int(wanted), fewestEpochs), mostEpochs), min(0.15, math.Ceil(150*wanted/fewestEpochs)/1000)
}

// stableRate is what edges of weight 1 bear under the ranking objective, even if a whole tile
// of them falls on one node. Heavier factors and more negatives make for longer steps.
func stableRate(s *config.Settings, f factors) float64 {
	heaviest := max(1, f.edges, 10*f.walks[users], 10*f.walks[items])
	return 0.3 / float64(heaviest) / max(1, float64(s.Negatives)/4)
}

// resolve fills the defaults into s, and checks its limits.
func resolve(s *config.Settings, meanDegree float64) (f factors, err error) {
	b := &s.BiNE
	b.Objective = strings.ToLower(cmp.Or(b.Objective, config.RankingObjective))
	d, known := defaultFactors[b.Objective]
	if !known {
		return f, fault.BadInput("--objective is %q, but must be %s or %s", b.Objective, config.RankingObjective, config.PaperObjective)
	}
	// A dense graph has more noise to learn by heart, and enough edges to bear a heavier penalty.
	d.shrink *= min(max(math.Round(meanDegree)/10, 1), 2)
	s.Walks, s.Length, s.Window = cmp.Or(s.Walks, 32), cmp.Or(s.Length, 80), cmp.Or(s.Window, 5)
	s.Negatives, b.MinWalks, b.Stop = cmp.Or(s.Negatives, 4), cmp.Or(b.MinWalks, 1), cmp.Or(b.Stop, 0.15)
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
	epochs, rate := defaultSchedule(b.Objective, meanDegree)
	if b.Objective == config.RankingObjective {
		rate /= float64(max(f.edges, 1))
	}
	s.Epochs, s.Rate = cmp.Or(s.Epochs, s.DefaultPasses(epochs)), cmp.Or(s.Rate, s.DefaultRate(rate))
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
