package config

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// ByFlag lists each flag's values. It goes through JSON, so that no setting can be left out.
func (s Settings) ByFlag() map[string][]string {
	values := map[string][]string{}
	var collect func(flag string, value any)
	collect = func(flag string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				collect(name, field)
			}
		case []any:
			for _, item := range value {
				collect(flag, item)
			}
		default:
			values[flag] = append(values[flag], fmt.Sprint(value))
		}
	}
	text, _ := json.Marshal(s) // Normalize has refused what JSON cannot hold
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // or a large seed would be rounded
	var fields map[string]any
	_ = decoder.Decode(&fields)
	collect("", fields)
	return values
}
