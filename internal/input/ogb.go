package input

import (
	"bytes"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input/table"
)

// Files of the Open Graph Benchmark's heterogeneous data sets, in which an id is a row number.
const (
	ogbCounts    = "num-node-dict.csv.gz"
	ogbLabelFile = "node-label.csv.gz"
)

var ogbFormat = table.Format{Separator: ','}

// ogbRaw returns the raw folder, given it or its parent.
func ogbRaw(dir string) string {
	if isFile(filepath.Join(dir, ogbCounts)) {
		return dir
	}
	return filepath.Join(dir, "raw")
}

func isOGB(dir string) bool { return isFile(filepath.Join(ogbRaw(dir), ogbCounts)) }

// ogbTypes returns the node types as the folder spells them, and their sizes.
func ogbTypes(raw string) (names []string, counts []int64, err error) {
	r, err := table.Open(filepath.Join(raw, ogbCounts), ogbFormat)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	if len(r.Head) != 2 || len(r.Head[0].Cells) > graph.MaxTypes {
		return nil, nil, fault.BadInput("%s should have one row of at most %d node types and one of their counts", r.Path, graph.MaxTypes)
	}
	var total int64
	for i, name := range r.Head[0].Cells {
		count, ok := wholeNumber([]byte(r.Head[1].Cell(i)))
		if total += count; !ok || total > graph.MaxNodes || !filepath.IsLocal(name) {
			return nil, nil, r.ErrorAt(2, "bad count of %q nodes; a graph may have %d in all", name, graph.MaxNodes)
		}
		counts = append(counts, count)
	}
	return r.Head[0].Cells, counts, nil
}

func (l *loader) loadOGB(dir string) error {
	raw := ogbRaw(dir)
	names, counts, err := ogbTypes(raw)
	if err != nil {
		return err
	}
	for i, name := range names {
		if l.Type(typeName(name)) != i {
			return fault.BadInput("%s lists the type %s twice", filepath.Join(raw, ogbCounts), name)
		}
		var id []byte
		for row := range counts[i] {
			id = strconv.AppendInt(id[:0], row, 10)
			l.Node(i, id)
		}
		if err := l.addOGBAttributes(raw, i, name); err != nil {
			return err
		}
	}
	return table.Each(filepath.Join(raw, "triplet-type-list.csv.gz"), ogbFormat, func(r *table.Reader) error {
		head, name, tail := string(r.Field(0)), string(r.Field(1)), string(r.Field(2))
		from, to, folder := slices.Index(names, head), slices.Index(names, tail), strings.Join([]string{head, name, tail}, "___")
		if min(from, to) < 0 || !filepath.IsLocal(folder) {
			return r.Errorf("the row should be a node type, a relation and a node type")
		}
		relation := l.relation(cleanName(name), typeName(head), typeName(tail))
		return l.each(filepath.Join(raw, "relations", folder, "edge.csv.gz"), ogbFormat, func(r *table.Reader) error {
			u, okFrom := wholeNumber(r.Field(0))
			v, okTo := wholeNumber(r.Field(1))
			if !okFrom || !okTo || len(r.Fields) != 2 || u >= counts[from] || v >= counts[to] {
				return r.Errorf("the row should be one of the %d %s ids and one of the %d %s ids", counts[from], head, counts[to], tail)
			}
			l.Edge(relation, uint32(u), uint32(v))
			return nil
		})
	})
}

func (l *loader) addOGBAttributes(raw string, t int, name string) error {
	if path := filepath.Join(raw, "..", "mapping", name+"_entidx2name.csv.gz"); isFile(path) {
		names := nameSet{}
		err := l.each(path, ogbFormat, func(r *table.Reader) error {
			if node, found := l.FindNode(t, r.Fields[0]); found { // the header is no node
				names.add(&l.Builder, t, node, r.Field(1))
			}
			return nil
		})
		if err != nil {
			return err
		}
		names.apply(&l.Builder)
	}
	path := filepath.Join(raw, "node-feat", name, "node-feat.csv.gz")
	if l.opts.SkipFeatures || !isFile(path) {
		return nil
	}
	var values []float32
	rows, width, count := 0, 0, l.IDs(t).Len()
	err := l.each(path, ogbFormat, func(r *table.Reader) (err error) {
		if rows++; rows == 1 {
			width = len(r.Fields)
			values = make([]float32, 0, min(count*width, 1<<28))
		} else if len(r.Fields) != width {
			return r.Errorf("the row has %d features, but the first has %d", len(r.Fields), width)
		}
		values, err = numbers{}.appendFeatures(values, r, slices.Values(r.Fields))
		return err
	})
	if err == nil && rows != count {
		return fault.BadInput("%s has %d rows for %d nodes", path, rows, count)
	}
	l.SetFeatures(t, values, width)
	return err
}

func readOGBLabels(dir string, _ *Options, sets *labelSets) error {
	raw := ogbRaw(dir)
	names, _, err := ogbTypes(raw)
	for _, name := range names {
		if path := filepath.Join(raw, "node-label", name, ogbLabelFile); err == nil && isFile(path) {
			err = readOGBLabelFile(path, sets)
		}
	}
	return err
}

// readOGBLabelFile reads raw/node-label/TYPE/node-label.csv.gz: one class in each row, or a 0 or 1 for every class.
func readOGBLabelFile(path string, sets *labelSets) error {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	raw := filepath.Join(dir, "..", "..")
	names, counts, err := ogbTypes(raw)
	if err != nil {
		return err
	}
	t := slices.Index(names, filepath.Base(dir))
	if t < 0 {
		return fault.BadInput("%s is not in the folder of a type that %s lists", path, ogbCounts)
	}
	splits, err := readOGBSplit(filepath.Join(raw, "..", "split"), names[t])
	if err != nil {
		return err
	}
	name := typeName(names[t])
	return table.Each(path, ogbFormat, func(r *table.Reader) error {
		var classes [][]byte
		for i, field := range r.Fields {
			field = bytes.TrimSuffix(field, []byte(".0")) // a column with gaps is written as floats
			if _, isClass := wholeNumber(field); len(r.Fields) == 1 && isClass {
				classes = append(classes, field)
			} else if string(field) == "1" {
				classes = append(classes, strconv.AppendInt(nil, int64(i), 10))
			} else if !slices.Contains([]string{"0", "", "nan", "-1"}, strings.ToLower(string(field))) {
				return r.Errorf("%.40q is not a label", field)
			}
		}
		row := int64(r.Line - 1)
		if row >= counts[t] {
			return r.Errorf("there are only %d %s nodes; line N labels node N-1, so remove any empty line above", counts[t], name)
		}
		return sets.add(r, name, strconv.AppendInt(nil, row, 10), splits[row], classes...)
	})
}

// readOGBSplit reads split/SCHEME/TYPE/{train,valid,test}.csv.gz.
func readOGBSplit(dir, name string) (map[int64]Split, error) {
	schemes, _ := list(dir)
	schemes = slices.DeleteFunc(schemes, func(scheme string) bool { return !isDir(filepath.Join(scheme, name)) })
	if len(schemes) > 1 {
		return nil, fault.BadInput("%s holds several splits of %s; keep one", dir, name)
	}
	splits := map[int64]Split{}
	for _, scheme := range schemes {
		for _, part := range []string{"train", "valid", "test"} {
			err := table.Each(filepath.Join(scheme, name, part+".csv.gz"), ogbFormat, func(r *table.Reader) error {
				row, ok := wholeNumber(r.Fields[0])
				if !ok || splits[row] != Unsplit {
					return r.Errorf("%.40q is not an id, or is in the split twice", r.Fields[0])
				}
				splits[row] = splitNames[part]
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return splits, nil
}
