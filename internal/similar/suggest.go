package similar

import (
	"bytes"
	"math/bits"

	"github.com/agnivade/levenshtein"

	"github.com/hetvec/hetvec/internal/result"
)

const maxSuggestions = 5

// suggest returns the rows whose id or name is a few edits from the query, or contains it.
func suggest(r *result.Result, q *query) []int {
	wanted := newTypo(appendFolded(nil, []byte(q.text)))
	var hits []Hit
	var buffer []byte
	for row := q.low; row < q.high; row++ {
		var score float32
		for _, text := range [...][]byte{r.ID(row), r.Name(row)} {
			buffer = appendFolded(buffer[:0], text)
			score = max(score, wanted.resemblance(buffer))
		}
		if score > 0 && (len(hits) < maxSuggestions || score > hits[maxSuggestions-1].Score) {
			hits = best(append(hits, Hit{row, score}), maxSuggestions)
		}
	}
	rows := make([]int, len(hits))
	for i, hit := range hits {
		rows[i] = hit.Row
	}
	return rows
}

type typo struct {
	text     []byte
	letters  uint64
	maxEdits int
}

func newTypo(text []byte) typo { return typo{text, letterSet(text), min(1+len(text)/4, 3)} }

// resemblance is positive for a text worth suggesting, and higher for a closer one.
func (t typo) resemblance(text []byte) float32 {
	if len(text) == 0 || len(t.text) == 0 {
		return 0
	}
	// An edit changes the length by one and the set of letters by two at most, which rules out
	// most of a million names before the quadratic comparison.
	extra := len(text) - len(t.text)
	if max(extra, -extra) <= t.maxEdits && bits.OnesCount64(t.letters^letterSet(text)) <= 2*t.maxEdits {
		if edits := levenshtein.ComputeDistance(string(t.text), string(text)); edits <= t.maxEdits {
			return 1 - float32(edits)/float32(max(len(text), len(t.text)))
		}
	}
	if bytes.Contains(text, t.text) {
		return (1 + float32(len(t.text))/float32(len(text))) / 2
	}
	return 0
}

func letterSet(text []byte) (set uint64) {
	for _, c := range text {
		set |= 1 << (c % 61)
	}
	return set
}
