package config

import "github.com/spf13/pflag"

// BiNESettings apply to the bine model alone.
type BiNESettings struct {
	Relation string `json:"relation"`
}

func (s *BiNESettings) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Relation, "relation", "", "bine: the relation to train on, if the graph has several")
}
