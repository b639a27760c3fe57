package result

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
)

// Type is the rows [Low, High), which hold the nodes of one type.
type Type struct {
	Name      string
	Low, High int
}

// Node is a row's line in nodes.tsv.
type Node struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Node returns a copy of a row's type, id and name.
func (r *Result) Node(row int) Node {
	return Node{r.TypeOf(row).Name, string(r.ID(row)), string(r.Name(row))}
}

// AppendFields appends a row's type, id and name, quoted and separated as in nodes.tsv.
func (r *Result) AppendFields(line []byte, row int) []byte {
	start := len(nodesHeader)
	if row > 0 {
		start = r.ends[row-1] + 1
	}
	return append(line, r.text[start:r.ends[row]]...)
}

// TypeOf returns a row's type.
func (r *Result) TypeOf(row int) Type {
	return r.Types[slices.IndexFunc(r.Types, func(t Type) bool { return row < t.High })]
}

// Trained reports whether training reached a row.
func (r *Result) Trained(row int) bool { return !IsZero(r.Vectors.Row(row)) }

// TrainedRows lists the trained rows of the named types, or of all if none is named, ascending.
// It also counts the rows that it leaves out.
func (r *Result) TrainedRows(typeNames ...string) (rows []int, untrained int, err error) {
	wanted := make(map[Type]bool)
	for _, name := range typeNames {
		t, err := r.Type(name)
		if err != nil {
			return nil, 0, err
		}
		wanted[t] = true
	}
	for i, t := range r.Types {
		if len(wanted) > 0 && !wanted[t] {
			continue
		}
		rows = slices.Grow(rows, t.High-t.Low)
		for row := t.Low; row < t.High; row++ {
			// The count saves paging in every vector of a type that is all trained.
			if r.Run.Types[i].Untrained == 0 || r.Trained(row) {
				rows = append(rows, row)
			} else {
				untrained++
			}
		}
	}
	if len(rows) == 0 {
		return nil, untrained, fault.BadInput("none of the %d nodes asked for has a trained vector", untrained)
	}
	return rows, untrained, nil
}

// Type finds a type by name, in another letter case if none matches exactly.
func (r *Result) Type(name string) (Type, error) {
	names := make([]string, len(r.Types))
	for i, t := range r.Types {
		names[i] = t.Name
	}
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if i < 0 {
		return Type{}, fault.BadInput("the result has no node type %q; it has %s", name, strings.Join(names, ", "))
	}
	return r.Types[i], nil
}

// Index finds the rows of one type by id, at under 16 bytes a node.
type Index struct {
	table *nodeTable
	seed  maphash.Seed
	// slots is an open-addressed table of row+1.
	slots []uint32
}

// Index hashes the ids of a type. The zero Type gives an index that finds nothing.
func (r *Result) Index(t Type) *Index {
	index := &Index{&r.nodeTable, maphash.MakeSeed(), make([]uint32, 2<<bits.Len(uint(t.High-t.Low)))}
	mask := uint64(len(index.slots) - 1)
	for row := t.Low; row < t.High; row++ {
		slot := maphash.Bytes(index.seed, r.ID(row))
		for index.slots[slot&mask] != 0 {
			slot++
		}
		index.slots[slot&mask] = uint32(row + 1)
	}
	return index
}

// Find returns the row of id.
func (x *Index) Find(id []byte) (row int, ok bool) {
	mask := uint64(len(x.slots) - 1)
	for slot := maphash.Bytes(x.seed, id); x.slots[slot&mask] != 0; slot++ {
		if row := int(x.slots[slot&mask] - 1); bytes.Equal(x.table.ID(row), id) {
			return row, true
		}
	}
	return 0, false
}
