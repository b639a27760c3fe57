package config

import (
	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/fault"
)

// counts declares settings that are whole numbers from 1 to a limit, or zero for the default.
type counts []struct {
	value *int
	name  string
	limit int
	help  string
}

func (all counts) addFlags(flags *pflag.FlagSet) {
	for _, c := range all {
		flags.Var(Positive(c.value), c.name, c.help)
	}
}

func (all counts) check() error {
	for _, c := range all {
		if *c.value < 0 || *c.value > c.limit {
			return fault.BadInput("--%s is %d, but must be from 1 to %d", c.name, *c.value, c.limit)
		}
	}
	return nil
}
