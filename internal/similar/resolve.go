package similar

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/result"
)

// MaxChoices is the most nodes that one query may stand for.
const MaxChoices = 10

// query is the text to look for among rows [low, high).
type query struct {
	text      string
	low, high int
	matches   []int
}

// Resolve returns the trained rows that each query names. A query is an id or a name, with or
// without "type:" before it. An id wins over a name, and an exact match over one that ignores
// case, accents and spaces.
func Resolve(r *result.Result, texts []string) ([][]int, error) {
	queries := make([]*query, len(texts))
	for i, text := range texts {
		queries[i] = parseQuery(r, text)
	}
	var buffer []byte
	exact := func(text []byte) []byte { return text }
	folded := func(text []byte) []byte { buffer = appendFolded(buffer[:0], text); return buffer }
	for _, spell := range []func([]byte) []byte{exact, folded} {
		match(queries, r.ID, spell)
		match(queries, r.Name, spell)
	}
	rows := make([][]int, len(queries))
	for i, q := range queries {
		if len(q.matches) == 0 {
			return nil, fault.BadInput("no node is called %q%s", texts[i], advise(r, q))
		}
		rows[i] = slices.DeleteFunc(q.matches, func(row int) bool { return !r.Trained(row) })
		if len(rows[i]) == 0 {
			return nil, fault.BadInput("%q has no trained vector, because no sample reached it; train with a --metapath that visits it", texts[i])
		}
		if len(rows[i]) > MaxChoices {
			return nil, fault.BadInput("%d nodes are called %q; ask for one by id, such as:%s", len(rows[i]), texts[i], list(r, rows[i][:MaxChoices]))
		}
	}
	return rows, nil
}

func parseQuery(r *result.Result, text string) *query {
	// A type's name may hold a colon too, so the longest that fits is taken.
	for end := strings.LastIndexByte(text, ':'); end >= 0; end = strings.LastIndexByte(text[:end], ':') {
		if t, err := r.Type(text[:end]); err == nil {
			return &query{text: text[end+1:], low: t.Low, high: t.High}
		}
	}
	return &query{text: text, high: r.Vectors.Rows}
}

// match reads a column once for all the queries that have no match yet.
func match(queries []*query, column func(row int) []byte, spell func([]byte) []byte) {
	wanted := make(map[string][]*query)
	var low, high int
	for _, q := range queries {
		if key := string(spell([]byte(q.text))); len(q.matches) == 0 && key != "" {
			if len(wanted) == 0 {
				low = q.low
			}
			low, high = min(low, q.low), max(high, q.high)
			wanted[key] = append(wanted[key], q)
		}
	}
	for row := low; row < high; row++ {
		for _, q := range wanted[string(spell(column(row)))] {
			if q.low <= row && row < q.high {
				q.matches = append(q.matches, row)
			}
		}
	}
}

// appendFolded appends text in lower case, without accents or spaces.
func appendFolded(dst, text []byte) []byte {
	start := len(dst)
	for _, c := range text {
		switch {
		case c >= utf8.RuneSelf:
			return append(dst[:start], bytes.Map(foldRune, norm.NFD.Bytes(text))...)
		case 'A' <= c && c <= 'Z':
			dst = append(dst, c-'A'+'a')
		case c > ' ':
			dst = append(dst, c)
		}
	}
	return dst
}

func foldRune(c rune) rune {
	if c <= ' ' || unicode.IsSpace(c) || unicode.Is(unicode.Mn, c) {
		return -1
	}
	return unicode.ToLower(c)
}

// advise says what a query that matched nothing may have meant.
func advise(r *result.Result, q *query) string {
	if rows := suggest(r, q); len(rows) > 0 {
		return "; did you mean:" + list(r, rows)
	}
	if prefix, _, found := strings.Cut(q.text, ":"); found && q.high-q.low == r.Vectors.Rows {
		if _, err := r.Type(prefix); err != nil {
			return ", and " + err.Error()
		}
	}
	return ""
}

func list(r *result.Result, rows []int) string {
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "\n  %s", Describe(r.Node(row), "  "))
	}
	return text.String()
}

// Describe writes a node's type:id and name for a terminal, quoting either if it holds control characters.
func Describe(node result.Node, separator string) string {
	printable := func(text string) string {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Sprintf("%q", text)
		}
		return text
	}
	if node.Name == "" {
		separator = ""
	}
	return printable(node.Type+":"+node.ID) + separator + printable(node.Name)
}
