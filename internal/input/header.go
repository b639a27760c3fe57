package input

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hetvec/hetvec/internal/input/table"
)

const maxTitleRows = 30

// takeHeader moves past the first row that isHeader accepts and that has only titles above it.
func takeHeader(r *table.Reader, isHeader func(row table.Row, below []table.Row) bool) (table.Row, bool) {
	head := r.Head
	if r.Headed && len(head) > 0 {
		r.Head = head[1:]
		return head[0], true
	}
	for i, row := range head[:min(len(head), maxTitleRows)] {
		if i+1 < len(head) && row.Cells[0] == "#" && len(row.Cells) == len(head[i+1].Cells)+1 {
			row.Cells = row.Cells[1:] // the mark of "# author paper" is no column
		}
		if isHeader(row, head[i+1:]) && onlyTitles(head[:i], row) {
			r.Head = head[i+1:]
			return row, true
		}
	}
	return table.Row{}, false
}

// onlyTitles reports whether none of the rows above header could be a row of its table.
func onlyTitles(above []table.Row, header table.Row) bool {
	if len(above) == 1 && above[0].Line+1 < header.Line {
		return true // an empty line sets it apart
	}
	for _, row := range above {
		if filled(row) == filled(header) && !table.IsComment(row.Cells[0]) && !strings.HasSuffix(row.Cells[0], ":") {
			return false
		}
	}
	return true
}

func filled(row table.Row) int {
	count := 0
	for _, cell := range row.Cells {
		if cell != "" {
			count++
		}
	}
	return count
}

func dropComments(head []table.Row) []table.Row {
	for len(head) > 0 && table.IsComment(head[0].Cells[0]) {
		head = head[1:]
	}
	return head
}

func columnNames(row table.Row) []string {
	names := make([]string, len(row.Cells))
	for i, cell := range row.Cells {
		names[i] = typeName(cell)
	}
	return names
}

// repeats reports whether the current row is the header again, as in files that were joined.
func repeats(r *table.Reader, header []string) bool {
	if len(r.Fields) != len(header) {
		return false
	}
	for i := len(header) - 1; i >= 0; i-- {
		cell := r.Fields[i]
		if i == 0 {
			cell = bytes.TrimPrefix(cell, []byte("\ufeff")) // a later file may begin with a byte order mark
		}
		if len(cell) != len(header[i]) || !strings.EqualFold(string(cell), header[i]) {
			return false
		}
	}
	return true
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func isWhole(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// evidence says how sure it is that a row is a header and not the first edge.
type evidence int

const (
	noEvidence evidence = iota
	// likely rests on the words themselves, which could be ids.
	likely
	// sure rests on keywords, or on cells that are unlike every id below them.
	sure
)

// judgeHeader weighs whether the cells of row in columns ends name node types. Nothing in a
// file proves it when ids are words too, so the bar is high, and the user can settle it.
func judgeHeader(row table.Row, below []table.Row, ends [2]int, stem string) evidence {
	types := endTypes(typeName(row.Cell(ends[0])), typeName(row.Cell(ends[1])))
	// A joined file repeats its header.
	below = slices.DeleteFunc(slices.Clone(below), func(other table.Row) bool {
		return slices.Equal(other.Cells, row.Cells) || filled(other) < 2
	})
	unlike, known := 0, 0
	for end, column := range ends {
		cell := row.Cell(column)
		if !strings.ContainsFunc(cell, unicode.IsLetter) {
			return noEvidence
		}
		allWhole, allDigits := len(below) > 0, len(below) > 0
		for _, other := range below {
			if other.Cell(ends[0]) == cell || other.Cell(ends[1]) == cell {
				return noEvidence
			}
			value := other.Cell(column)
			allWhole = allWhole && (value == "" || isWhole(value))
			allDigits = allDigits && (value == "" || hasDigit(value))
		}
		switch singular := strings.TrimSuffix(types[end], "s"); {
		case allWhole || allDigits && !hasDigit(cell):
			unlike++
		case slices.Contains(commonTypes, singular) && !hasDigit(cell), typeName(cell) != cleanName(cell),
			!hasDigit(cell) && (strings.Contains("_"+stem+"_", "_"+singular+"_") || strings.Contains("_"+stem+"_", "_"+singular+"s_")):
			known++
		}
	}
	const enoughRows = 8
	switch {
	case unlike == 2:
		return sure
	case unlike+known == 2, unlike == 1 && len(below) >= enoughRows:
		return likely
	}
	return noEvidence
}

var endMark = regexp.MustCompile(`^(?:(?:source|target|src|dst|from|to|citing|cited|parent|child)_)?(.+?)(?:_?[12]|_[abxy]|_source|_target|_src|_dst|_from|_to)?$`)

// endTypes gives the node types of two columns. Pairs such as user1 and user2 are one type.
func endTypes(from, to string) [2]string {
	a, b := endMark.FindStringSubmatch(from), endMark.FindStringSubmatch(to)
	if from != to && a != nil && b != nil && typeName(a[1]) == typeName(b[1]) {
		from, to = typeName(a[1]), typeName(a[1])
	}
	for _, marks := range [][2]string{{"source_", "target_"}, {"src_", "dst_"}, {"from_", "to_"}} { // source_user and target_item are a user and an item
		first, cutFirst := strings.CutPrefix(from, marks[0])
		if second, cut := strings.CutPrefix(to, marks[1]); cut && cutFirst {
			return [2]string{first, second}
		}
	}
	return [2]string{from, to}
}

// areRoles reports whether two column names more likely say what one kind of node does than name two kinds.
func areRoles(types [2]string) bool {
	return types[0] != types[1] && (slices.Contains(rolePairs, types) || slices.Contains(rolePairs, [2]string{types[1], types[0]}) ||
		slices.ContainsFunc(types[:], isOneOf(roleWords)))
}
