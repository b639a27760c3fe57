package input

import (
	"cmp"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input/table"
)

// maxFeatureValues bounds one type's features, so that a short file cannot ask for terabytes.
const maxFeatureValues = 1 << 33

func (l *loader) addFeatures(entries []string, asked bool) error {
	for _, entry := range entries {
		name, path := cutType(entry)
		name = cmp.Or(name, typeName(stemOf(path)))
		t, found := l.FindType(name)
		var err error
		switch _, extension := splitName(path); {
		case !found && asked:
			err = fault.BadInput("--features %s: the graph has no node type %s; write --features TYPE=FILE", entry, name)
		case !found:
			l.opts.log("ignoring features, since their file is not named after a node type", "file", path)
		case extension == ".npy":
			err = l.addFeatureMatrix(t, name, path)
		default:
			err = l.addFeatureTable(t, name, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addFeatureTable reads rows of an id and its values. The header is optional.
func (l *loader) addFeatureTable(t int, name, path string) error {
	r, err := table.Open(path, l.opts.format())
	if err != nil {
		return err
	}
	defer r.Close()
	idColumn := func(row table.Row) int {
		return slices.IndexFunc(columnNames(row), isOneOf(append([]string{name}, idWords...)))
	}
	header, found := takeHeader(r, func(row table.Row, below []table.Row) bool {
		_, isNode := l.FindNode(t, []byte(row.Cell(0)))
		return len(row.Cells) > 1 && (!isNode || row.Cell(0) == "") && (len(below) == 0 || len(row.Cells) == len(below[0].Cells)) &&
			(idColumn(row) != absent || !slices.ContainsFunc(row.Cells[1:], isNumber))
	})
	if r.Head = dropComments(r.Head); !found && len(r.Head) > 0 {
		header = table.Row{Cells: make([]string, len(r.Head[0].Cells))}
	}
	// Columns before the ids, such as a row number, are no features.
	first := max(idColumn(header), 0) + 1
	ids, width := l.IDs(t), len(header.Cells)-first
	if width < 1 || int64(width)*int64(ids.Len()) > maxFeatureValues {
		return fault.BadInput("%s: a table of features needs a column of ids and then from 1 to %d of numbers", path, maxFeatureValues/max(1, int64(ids.Len())))
	}
	values, seen := make([]float32, ids.Len()*width), make([]bool, ids.Len())
	numbers := numbersOf(r.Head, first, first+width)
	for r.Next() {
		node, isNode := l.FindNode(t, r.Field(first-1))
		switch {
		case len(r.Fields) != first+width:
			return r.Errorf("the row has %d columns, but the table has %d", len(r.Fields), first+width)
		case !isNode:
			continue
		case seen[node]:
			return r.Errorf("%s:%s already has features", name, r.Field(first-1))
		}
		seen[node] = true
		if _, err := numbers.appendFeatures(values[int(node)*width:][:0], r, slices.Values(r.Fields[first:])); err != nil {
			return err
		}
		if err := l.progress(path, r.Line); err != nil {
			return err
		}
	}
	if missing := slices.Index(seen, false); r.Err() == nil && missing >= 0 {
		return fault.BadInput("%s has no row for %s:%s; every node of the type needs one, with its id in the first column", path, name, ids.At(missing))
	}
	l.SetFeatures(t, values, width)
	return r.Err()
}

func isNumber(cell string) bool {
	_, err := numbers{}.parse([]byte(cell))
	return err == nil || commaDecimal.MatchString(cell)
}
