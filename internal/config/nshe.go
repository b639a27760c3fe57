package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/fault"
)

// The variants of NSHE: both losses, either alone, and both with one classifier for all types.
const (
	FullVariant     = "full"
	PairwiseVariant = "pairwise"
	SchemaVariant   = "schema"
	SharedVariant   = "shared"
)

// Variants lists the values of NSHESettings.Variant.
var Variants = []string{FullVariant, PairwiseVariant, SchemaVariant, SharedVariant}

// NSHESettings apply to the nshe model alone.
type NSHESettings struct {
	Variant      string  `json:"variant"`
	Layers       int     `json:"layers"`
	Neighbours   int     `json:"neighbours"`
	Batch        int     `json:"batch"`
	SchemaWeight float64 `json:"schema-weight"`
	FreezeInputs bool    `json:"freeze-inputs"`
}

func (s *NSHESettings) counts() counts {
	return counts{
		{&s.Layers, "layers", 4, "nshe: graph convolutions (default 2)"},
		{&s.Neighbours, "neighbours", 4096, "nshe: most neighbours of a node that a training step reads (default 12 / layers)"},
		{&s.Batch, "batch", 1 << 16, "nshe: nodes sampled from in one step (default 256)"},
	}
}

func (s *NSHESettings) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Variant, "variant", "", "nshe: "+strings.Join(Variants, ", ")+" (default full)")
	s.counts().addFlags(flags)
	flags.Var(Positive(&s.SchemaWeight), "schema-weight", "nshe: weight of the schema loss beside the pairwise loss (default 0.1)")
	flags.BoolVar(&s.FreezeInputs, "freeze-inputs", false, "nshe: keep the deepwalk rows fixed while the network trains")
}

// Normalize fills the defaults and checks every limit.
func (s *NSHESettings) Normalize() error {
	if err := s.counts().check(); err != nil {
		return err
	}
	s.Variant = strings.ToLower(cmp.Or(s.Variant, FullVariant))
	s.Layers = cmp.Or(s.Layers, 2)
	s.Neighbours = cmp.Or(s.Neighbours, 12/s.Layers)
	s.Batch = cmp.Or(s.Batch, 256)
	s.SchemaWeight = cmp.Or(s.SchemaWeight, 0.1)

	if !slices.Contains(Variants, s.Variant) {
		return fault.BadInput("--variant is %q, but must be one of %s", s.Variant, strings.Join(Variants, ", "))
	}
	if !(s.SchemaWeight > 0 && s.SchemaWeight <= 100) {
		return fault.BadInput("--schema-weight is %v, but must be above 0 and at most 100", s.SchemaWeight)
	}
	return nil
}
