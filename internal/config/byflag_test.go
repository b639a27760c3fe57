package config

import (
	"math"
	"slices"
	"testing"

	"github.com/spf13/pflag"
)

func TestSettingsAreListedExactlyUnderTheirFlags(t *testing.T) {
	var flags pflag.FlagSet
	new(Settings).AddFlags(&flags)
	values := Settings{
		Metapaths: []string{"a-b-a", "b-a-b"}, Keep: []string{"a"}, Seed: math.MaxUint64, Init: "old",
		NSHE: NSHESettings{Layers: 3}, BiNE: BiNESettings{Relation: "r", Alpha: "0", Beta: "1", Gamma: "2", Shrink: "3"},
	}.ByFlag()
	flags.VisitAll(func(flag *pflag.Flag) {
		if values[flag.Name] == nil {
			t.Errorf("--%s is not listed", flag.Name)
		}
	})
	for flag, want := range map[string][]string{"metapath": {"a-b-a", "b-a-b"}, "seed": {"18446744073709551615"}, "layers": {"3"}} {
		if !slices.Equal(values[flag], want) {
			t.Errorf("--%s is %q, want %q", flag, values[flag], want)
		}
	}
}
