package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/config"
)

// settingsDifference names the flags whose values differ, or returns "".
func settingsDifference(earlier, now config.Settings) string {
	was, is := earlier.ByFlag(), now.ByFlag()
	all := maps.Clone(was)
	maps.Copy(all, is)
	spell := func(values []string) string { return cmp.Or(strings.Join(values, ","), "unset") }
	var differences []string
	for _, flag := range slices.Sorted(maps.Keys(all)) {
		if !slices.Equal(was[flag], is[flag]) {
			differences = append(differences, fmt.Sprintf("--%s %s (now %s)", flag, spell(was[flag]), spell(is[flag])))
		}
	}
	return strings.Join(differences, ", ")
}
