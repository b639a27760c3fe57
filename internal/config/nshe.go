package config

import "github.com/spf13/pflag"

// NSHESettings apply to the nshe model alone.
type NSHESettings struct {
	Layers int `json:"layers"`
}

func (s *NSHESettings) addFlags(flags *pflag.FlagSet) {
	flags.Var(Positive(&s.Layers), "layers", "nshe: graph convolutions (default 1)")
}
