package similar

import (
	"errors"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
)

// FuzzResolve wants any query to name a few trained nodes or be bad input.
func FuzzResolve(f *testing.F) {
	for _, query := range []string{"venue:KDD", "author:old:8", "Stephane Ayache", "vneue:KDS", "paper:Preface"} {
		f.Add(query)
	}
	r := smallLibrary(f)
	f.Fuzz(func(t *testing.T, query string) {
		rows, err := Resolve(r, []string{query})
		if errors.Is(err, fault.ErrBadInput) {
			return
		}
		if err != nil || len(rows[0]) == 0 || len(rows[0]) > MaxChoices || !r.Trained(rows[0][0]) {
			t.Errorf("got %v, %v", rows, err)
		}
	})
}
