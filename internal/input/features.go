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

// featureColumns moves past a feature table's header, if it has one, and finds the columns of ids and of values.
func (l *loader) featureColumns(r *table.Reader, t int, name string) (id int, values []int, width int) {
	isID := isOneOf(append([]string{name}, idWords...))
	header, found := takeHeader(r, func(row table.Row, below []table.Row) bool {
		_, isNode := l.FindNode(t, []byte(row.Cell(0)))
		return len(row.Cells) > 1 && !isNode && (len(below) == 0 || len(row.Cells) == len(below[0].Cells)) &&
			(slices.ContainsFunc(columnNames(row), isID) || !slices.ContainsFunc(row.Cells[1:], isNumber))
	})
	if r.Head = dropComments(r.Head); !found && len(r.Head) > 0 {
		header = r.Head[0]
	}
	names := columnNames(header)
	if found {
		id = max(slices.IndexFunc(names, isID), 0)
	}
	for column := range names {
		if column != id && (!found || !slices.Contains(rowNumberWords, names[column])) {
			values = append(values, column)
		}
	}
	return id, values, len(names)
}

// addFeatureTable reads rows of an id and its values.
func (l *loader) addFeatureTable(t int, name, path string) error {
	r, err := table.Open(path, l.opts.format())
	if err != nil {
		return err
	}
	defer r.Close()
	id, columns, width := l.featureColumns(r, t, name)
	ids, numbers := l.IDs(t), numbersOf(r.Head, 0, width)
	if len(columns) == 0 {
		return fault.BadInput("%s: a table of features needs a column of ids and at least one of numbers", path)
	}
	if int64(len(columns))*int64(ids.Len()) > maxFeatureValues {
		return fault.BadInput("%s: %d features for each of %d nodes is past the limit of 2^33 values", path, len(columns), ids.Len())
	}
	values, seen := make([]float32, ids.Len()*len(columns)), make([]bool, ids.Len())
	for r.Next() {
		node, isNode := l.FindNode(t, r.Field(id))
		switch {
		case len(r.Fields) != width:
			return r.Errorf("the row has %d columns, but the table has %d", len(r.Fields), width)
		case !isNode:
			continue
		case seen[node]:
			return r.Errorf("%s:%s already has features", name, r.Field(id))
		}
		seen[node] = true
		for i, column := range columns {
			r.Fields[i] = r.Fields[column]
		}
		_, err := numbers.appendFeatures(values[int(node)*len(columns):][:0], r, slices.Values(r.Fields[:len(columns)]))
		if err = cmp.Or(err, l.progress(path, r.Line)); err != nil {
			return err
		}
	}
	if missing := slices.Index(seen, false); r.Err() == nil && missing >= 0 {
		return fault.BadInput("%s has no row for %s:%s; every node of the type needs one, with its id in column %d", path, name, ids.At(missing), id+1)
	}
	l.SetFeatures(t, values, len(columns))
	return r.Err()
}

func isNumber(cell string) bool {
	_, err := numbers{}.parse([]byte(cell))
	return err == nil || commaDecimal.MatchString(cell)
}
