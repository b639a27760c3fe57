package coordinator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/config"
)

// settingsDifference names the flags whose values differ, or returns "".
func settingsDifference(earlier, now config.Settings) string {
	was, is := byFlag(earlier), byFlag(now)
	all := maps.Clone(was)
	maps.Copy(all, is)
	var differences []string
	for _, flag := range slices.Sorted(maps.Keys(all)) {
		if was[flag] != is[flag] {
			differences = append(differences, fmt.Sprintf("--%s %s (now %s)", flag, cmp.Or(was[flag], "unset"), cmp.Or(is[flag], "unset")))
		}
	}
	return strings.Join(differences, ", ")
}

// byFlag relies on the settings' JSON names being their flags' names.
func byFlag(settings config.Settings) map[string]string {
	values := map[string]string{}
	var collect func(flag string, text []byte)
	collect = func(flag string, text []byte) {
		var group map[string]json.RawMessage
		if json.Unmarshal(text, &group) != nil {
			values[flag] = string(text)
		}
		for name, value := range group {
			collect(name, value)
		}
	}
	text, _ := json.Marshal(settings) // Normalize has refused what JSON cannot hold
	collect("", text)
	return values
}
