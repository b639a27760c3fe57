package input

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input/table"
)

// Any text can be an id, so these checks look for what other programs leave in place of one.

// isMissing reports whether cell is how R, pandas, a database or a spreadsheet writes no value.
func isMissing(cell []byte) bool {
	switch string(cell) {
	case "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", `\N`:
		return true
	}
	return false
}

// isNumbered reports whether a column holds codes such as 17 or u17, among which a word is no code.
func isNumbered(head []table.Row, column int) (numbered bool) {
	for _, row := range head {
		switch cell := row.Cell(column); {
		case cell == "" || isMissing([]byte(cell)) || table.IsComment(row.Cell(0)):
		case !hasDigit(cell) || strings.Contains(cell, " "):
			return false
		default:
			numbered = true
		}
	}
	return numbered
}

var rounded = regexp.MustCompile(`^\d[.,]\d+[Ee]\+\d\d$`)

// checkID refuses a cell that would merge unrelated nodes into one.
func checkID(r *table.Reader, id []byte, numbered bool) error {
	switch {
	case numbered && isMissing(id):
		return r.Errorf("%q stands for a missing id, and would join all such rows at one node; remove those rows", id)
	case len(id) > 3 && id[len(id)-3] == '+' && rounded.Match(id):
		return r.Errorf("the id %s has been rounded, as a spreadsheet does to long numbers; save the ids as text", id)
	}
	return nil
}

// isRemark reports whether the current row begins as a remark does, where a code should be.
func (t *edgeTable) isRemark() bool {
	first := t.Fields[0]
	return table.IsComment(string(first[:min(len(first), 2)])) && (t.ends[0] == 0 && t.numbered[0] || t.ends[1] == 0 && t.numbered[1])
}

// floatID is an id from a column of whole numbers that a data frame has turned into floats.
type floatID struct{ path, typeName, whole string }

// floatIDs samples the columns in which every id is like 12.0. It must come before next.
func (t *edgeTable) floatIDs() (ids []floatID) {
	for end, column := range t.ends {
		before := len(ids)
		for _, row := range t.Head {
			whole, cut := strings.CutSuffix(row.Cell(column), ".0")
			if !cut || !isWhole(whole) || t.typeColumns[end] != absent {
				ids = ids[:before]
				break
			}
			ids = append(ids, floatID{t.Path, t.types[end], whole})
		}
	}
	return ids
}

// checkJoins refuses two spellings of an id or a type, which would leave tables unconnected.
// pathOfType gives a table that names each type.
func (l *loader) checkJoins(floats []floatID, pathOfType map[string]string) error {
	for _, f := range floats {
		if _, twin := l.FindNode(l.Type(f.typeName), []byte(f.whole)); twin {
			return fault.BadInput("%s writes the %s id %s as %[3]s.0, which as text is another node; save its ids as whole numbers", f.path, f.typeName, f.whole)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pathOfType)) {
		plural := name + "s"
		if stem, cut := strings.CutSuffix(name, "y"); cut && pathOfType[plural] == "" {
			plural = stem + "ies"
		}
		if other := pathOfType[plural]; other != "" && len(name) > 2 {
			return fault.BadInput("%s has the node type %s and %s has %s, which would share no node; spell them alike in the headers, or with --types STEM=FROM,TO",
				pathOfType[name], name, other, plural)
		}
	}
	return nil
}
