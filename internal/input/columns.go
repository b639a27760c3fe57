package input

import (
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input/table"
)

const (
	absent = -1
	// plainType is the type of a source,target table's nodes.
	plainType = "node"
	noWeight  = "none"
)

// edgeColumns says where an edge table keeps each thing. Index 0 is the From end, and 1 the To end.
type edgeColumns struct {
	ends, typeColumns [2]int
	weight, relation  int
	// types serve where there is no type column.
	types  [2]string
	width  int
	header []string
	// others are the columns that nothing above accounts for.
	others []int
	// keyed is set if keywords, and not their position, picked the ends.
	keyed bool
	// usedTypes is set if the table took anything from --types.
	usedTypes bool
}

// readHeader assigns a role to each column of row, taken as a header.
func readHeader(row table.Row, given givenTypes, weight string) edgeColumns {
	names := columnNames(row)
	taken := make([]bool, len(names))
	take := func(match func(string) bool) int {
		for i, name := range names {
			if !taken[i] && match(name) {
				taken[i] = true
				return i
			}
		}
		return absent
	}
	takePair := func(from, to func(string) bool) ([2]int, bool) {
		before := slices.Clone(taken)
		pair := [2]int{take(from), take(to)}
		if min(pair[0], pair[1]) == absent {
			taken = before
			return [2]int{absent, absent}, false
		}
		return pair, true
	}
	typeOf := func(end int) func(string) bool {
		return func(name string) bool {
			word, cut := strings.CutSuffix(name, "type")
			return cut && slices.Contains(endWords[end], strings.TrimSuffix(word, "_"))
		}
	}

	c := edgeColumns{width: len(names), header: row.Cells, weight: absent, relation: absent}
	c.typeColumns, _ = takePair(typeOf(0), typeOf(1))
	if c.ends, c.keyed = takePair(isOneOf(endWords[0]), isOneOf(endWords[1])); c.keyed {
		c.types = [2]string{plainType, plainType}
	} else if given.entry != "" {
		c.ends, c.keyed = takePair(isOneOf([]string{given.from}), isOneOf([]string{given.to}))
		c.types, c.usedTypes = [2]string{given.from, given.to}, c.keyed
	}
	if weight != "" {
		c.weight = take(isOneOf([]string{typeName(weight)}))
	}
	if standard := take(isOneOf(weightWords)); weight == "" {
		c.weight = standard
	}
	busy := func(name string) bool { return !slices.Contains(idleWords, name) }
	if !c.keyed {
		isEnd := func(name string) bool { return busy(name) && name != "id" && !slices.Contains(relationWords, name) }
		c.ends, _ = takePair(isEnd, isEnd)
		if c.ends[0] == absent { // a type may be called date or type
			named := func(name string) bool { return name != "" }
			c.ends, _ = takePair(named, named)
		}
		if c.ends[0] != absent {
			c.types = endTypes(names[c.ends[0]], names[c.ends[1]])
		}
	}
	for _, word := range relationWords {
		if c.relation == absent {
			c.relation = take(isOneOf([]string{word}))
		}
	}
	for other := take(busy); other != absent; other = take(busy) {
		c.others = append(c.others, other)
	}
	return c
}

// judge weighs whether row, from which c came, is really a header.
func (c edgeColumns) judge(row table.Row, below []table.Row, stem string) evidence {
	switch {
	case c.ends[0] == absent:
		return noEvidence
	case c.keyed || c.weight != absent:
		return sure
	case len(below) > 0 && !slices.ContainsFunc(below, func(other table.Row) bool { return len(other.Cells) >= c.width }) && len(c.others) > 0:
		return noEvidence // a title of several words
	case c.relation != absent && !slices.ContainsFunc(below, func(other table.Row) bool { return other.Cell(c.relation) == row.Cell(c.relation) }):
		return max(likely, judgeHeader(row, below, c.ends, stem))
	}
	return judgeHeader(row, below, c.ends, stem)
}

// findColumns moves past an edge table's header, if it has one, and says what its columns hold.
func findColumns(r *table.Reader, stem string, given givenTypes, opts *Options) (edgeColumns, error) {
	head, certainty := r.Head, sure
	if len(head) == 0 {
		return edgeColumns{}, fault.BadInput("%s: the file is empty", r.Path)
	}
	row, found := takeHeader(r, func(row table.Row, below []table.Row) bool {
		c := readHeader(row, given, opts.Weight)
		certainty = c.judge(row, below, stem)
		if table.IsComment(row.Cell(0)) && !c.keyed && len(below) > 0 && table.IsComment(below[0].Cell(0)) {
			return false // of several remarks, only the last can be a header
		}
		return certainty != noEvidence
	})
	if found && given.certain && certainty == likely {
		opts.log("reading the first row as an edge, since it does not match --types", "file", r.Path, "row", row.Cells)
		found = false
	}
	if !found {
		r.Head = dropComments(head)
		return headerless(r, given, opts)
	}
	c := readHeader(row, given, opts.Weight)
	if given.entry != "" && certainty == likely {
		return c, r.ErrorAt(row.Line, "the row %q may be a header or an edge; say which with --types %s=FROM,TO", row.Cells, stem)
	}
	plain := c.types == [2]string{plainType, plainType}
	if given.entry != "" && c.typeColumns[0] == absent && (given.certain || plain) {
		c.types, c.usedTypes = [2]string{given.from, given.to}, true
	}
	return c, c.check(r, row, opts)
}

func (c edgeColumns) check(r *table.Reader, header table.Row, opts *Options) error {
	if c.ends[0] == absent {
		return r.ErrorAt(header.Line, "an edge table needs two columns of ids, and this has %q", header.Cells)
	}
	if second := c.types[1]; !c.usedTypes && (slices.Contains(labelWords, second) || slices.Contains(nameWords, second)) {
		return r.ErrorAt(header.Line, "this looks like a table of %ss, not of edges; move it to a labels or names folder, or confirm with --types %s=%s,%s",
			strings.TrimSuffix(second, "s"), stemOf(r.Path), c.types[0], second)
	}
	if !c.usedTypes && c.typeColumns[0] == absent && areRoles(c.types) {
		return r.ErrorAt(header.Line, "%s and %s would be two node types that share no node. If they are one type, name it twice in the header, as in user,user; if not, confirm with --types %s=%[1]s,%[2]s",
			c.types[0], c.types[1], stemOf(r.Path))
	}
	for _, other := range c.others {
		if !c.keyed && !c.usedTypes && opts.Weight != noWeight {
			return r.ErrorAt(header.Line, "the header has more than two node types: %q. If %q holds weights, give --weight %[2]q; to leave columns out, name the two to read with --types FROM,TO",
				header.Cells, header.Cells[other])
		}
		opts.log("ignoring a column", "file", r.Path, "column", header.Cells[other])
	}
	return nil
}

// headerless reads the columns as from, to and perhaps weight.
func headerless(r *table.Reader, given givenTypes, opts *Options) (edgeColumns, error) {
	first := table.Row{Line: 1}
	if len(r.Head) > 0 {
		first = r.Head[0]
	}
	if given.entry == "" {
		if len(first.Cells) < 2 && !slices.ContainsFunc(r.Head, func(row table.Row) bool { return len(row.Cells) > 1 }) {
			return edgeColumns{}, r.ErrorAt(first.Line, "an edge table needs two columns, separated by tabs, commas, semicolons, bars or spaces")
		}
		return edgeColumns{}, r.ErrorAt(first.Line, "found no header that names two node types: the row %.80q may be an edge. Give the types with --types FROM,TO; a first row that matches them is taken as the header",
			first.Cells[:min(len(first.Cells), 6)])
	}
	c := edgeColumns{
		ends: [2]int{0, 1}, typeColumns: [2]int{absent, absent}, weight: absent, relation: absent,
		types: [2]string{given.from, given.to}, width: max(2, len(first.Cells)), usedTypes: true,
	}
	switch {
	case opts.Weight == noWeight:
	case c.width == 3:
		c.weight = 2
	case c.width > 3:
		return c, r.ErrorAt(first.Line, "a table with no header has two ids and perhaps a weight, but this has %d columns; add a header, or give --weight none to read only the first two", c.width)
	}
	return c, nil
}
