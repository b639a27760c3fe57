package config

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/spf13/pflag"
)

// The values of BiNESettings.Objective.
const (
	RankingObjective = "ranking"
	PaperObjective   = "paper"
)

// The values of BiNESettings.NegativeSampling.
const (
	LSHNegatives       = "lsh"
	FrequencyNegatives = "frequency"
)

// BiNESettings apply to the bine model alone.
type BiNESettings struct {
	Relation  string `json:"relation,omitempty"`
	Objective string `json:"objective"`
	// Alpha, Beta and Gamma weigh the users' walks, the items' walks and the edges.
	Alpha Factor `json:"alpha,omitempty"`
	Beta  Factor `json:"beta,omitempty"`
	Gamma Factor `json:"gamma,omitempty"`
	// Shrink is the weight of the L2 penalty on embeddings.
	Shrink           Factor  `json:"shrink,omitempty"`
	MinWalks         int     `json:"min-walks"`
	Stop             float64 `json:"stop"`
	NegativeSampling string  `json:"negative-sampling"`
}

func (s *BiNESettings) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Relation, "relation", "", "bine: the one relation to train on (default all, if the graph is bipartite)")
	flags.StringVar(&s.Objective, "objective", "", "bine: ranking (default), or paper for raw weights and no negatives in the edge term")
	flags.Var(factorFlag{&s.Alpha}, "alpha", "bine: weight of the walks among users, the first column's type")
	flags.Var(factorFlag{&s.Beta}, "beta", "bine: weight of the walks among items, the second column's type")
	flags.Var(factorFlag{&s.Gamma}, "gamma", "bine: weight of the edges")
	flags.Var(factorFlag{&s.Shrink}, "shrink", "bine: weight of the L2 penalty")
	flags.Var(Positive(&s.MinWalks), "min-walks", "bine: walks from the least central node; --walks is for the most central (default 1 and 32)")
	flags.Var(Positive(&s.Stop), "stop", "bine: probability that a walk stops before each step (default 0.15)")
	flags.StringVar(&s.NegativeSampling, "negative-sampling", "", "bine: negatives of the walks, lsh (default) or frequency")
}

// Factor is a number kept as text, so that "0" differs from "", which takes the default.
type Factor = json.Number

// NewFactor spells value in the one way that makes equal factors compare equal.
func NewFactor(value float64) Factor { return Factor(strconv.FormatFloat(value, 'g', -1, 64)) }

type factorFlag struct{ value *Factor }

func (f factorFlag) String() string { return f.value.String() }
func (f factorFlag) Type() string   { return "float" }

func (f factorFlag) Set(text string) error {
	parsed, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return errors.New("must be a number")
	}
	*f.value = NewFactor(parsed)
	return nil
}
