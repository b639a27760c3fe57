package input

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input/table"
)

// The headers of a node table's column of values, best first.
var (
	nameWords  = []string{"name", "title", "names"}
	labelWords = []string{"label", "labels", "class"}
)

// nodeTable steps through a table that gives a name or a label for each node.
type nodeTable struct {
	*table.Reader
	header                []string
	id, value, typeColumn int
	width                 int

	// typeName is the current row's node type, and typeCell is how the row spells it.
	typeName, typeCell string
}

// openNodeTable reads a header such as "author, name", "id, name" or "type, id, name". With
// "id", the type is givenType or else the file's stem. With givenType, the header may be left out.
func openNodeTable(path, givenType string, valueWords []string, opts *Options) (*nodeTable, error) {
	r, err := table.Open(path, opts.format())
	if err != nil {
		return nil, err
	}
	t := &nodeTable{Reader: r}
	header, _ := takeHeader(r, func(row table.Row, _ []table.Row) bool { return t.readHeader(row, givenType, valueWords) })
	switch {
	case t.readHeader(header, givenType, valueWords):
	case givenType != "" && !r.Headed:
		r.Head = dropComments(r.Head)
		*t = nodeTable{Reader: r, id: 0, value: 1, typeColumn: absent, width: 2, typeName: givenType}
	default:
		r.Close()
		return nil, fault.BadInput("%s:1: found no header; it should give the node type, then %s", path, valueWords[0])
	}
	return t, nil
}

func (t *nodeTable) readHeader(row table.Row, givenType string, valueWords []string) bool {
	names := columnNames(row)
	t.header, t.width, t.value = row.Cells, len(names), absent
	for _, word := range valueWords {
		if t.value == absent {
			t.value = slices.Index(names, word)
		}
	}
	t.id, t.typeColumn = slices.IndexFunc(names, isOneOf(idWords)), slices.IndexFunc(names, isOneOf([]string{"type", "node_type", "ntype"}))
	stem := typeName(stemOf(t.Path))
	if named := slices.Index(names, cmp.Or(givenType, stem)); named != absent && named != t.value && names[named] != splitWord {
		t.id, t.typeColumn = named, absent
	} else if t.id == absent {
		t.typeColumn = absent
		t.id = slices.IndexFunc(names, func(name string) bool {
			return !slices.Contains(idleWords, name) && !slices.Contains(valueWords, name) && name != splitWord
		})
	}
	if t.id == absent || t.value == absent {
		return false
	}
	if t.typeName = names[t.id]; t.typeName == "id" {
		t.typeName = stem
	}
	t.typeName = cmp.Or(givenType, t.typeName)
	return true
}

// each visits every row that has a value, then closes the table.
func (t *nodeTable) each(visit func(id, value []byte) error) error {
	defer t.Close()
	for t.Next() {
		switch cell := t.Field(t.typeColumn); {
		case repeats(t.Reader, t.header):
			continue
		case len(t.Fields) > t.width:
			return t.Errorf("the row has %d columns, but the table has %d", len(t.Fields), t.width)
		case len(t.Fields) == 1 && bytes.HasSuffix(t.Fields[0], []byte(`"`)):
			return t.Errorf("a quoted field seems to end here, but in a tab-separated table it cannot span lines; save the table with commas")
		case len(t.Field(t.id)) == 0:
			return t.Errorf("the id is missing")
		case t.typeColumn != absent && len(cell) == 0:
			return t.Errorf("the node type is missing")
		case string(cell) != t.typeCell:
			t.typeCell, t.typeName = string(cell), typeName(string(cell))
		}
		if value := t.Field(t.value); len(value) > 0 {
			if err := visit(t.Field(t.id), value); err != nil {
				return err
			}
		}
	}
	return t.Err()
}
