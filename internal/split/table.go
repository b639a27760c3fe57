package split

import (
	"bytes"
	"io"
	"strconv"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
)

// edgeTable lays out the rows of one relation.
type edgeTable struct {
	relation string
	from, to *graph.Type
	weighted bool
	// typed puts the relation and types in every row, for a table whose header could pass for an edge.
	typed bool
}

func (t *edgeTable) header() string {
	header := t.from.Name + "\t" + t.to.Name
	if t.typed {
		header = "relation\tsource_type\ttarget_type\tsource\ttarget"
	}
	if t.weighted {
		header += "\tweight"
	}
	return header + "\n"
}

func (t *edgeTable) appendRow(row []byte, e edge) []byte {
	if t.typed {
		for _, cell := range []string{t.relation, t.from.Name, t.to.Name} {
			row = append(append(row, cell...), '\t')
		}
	}
	row = append(appendCell(row, t.from.IDs.At(int(e.from-t.from.First))), '\t')
	row = appendCell(row, t.to.IDs.At(int(e.to-t.to.First)))
	if t.weighted {
		row = strconv.AppendFloat(append(row, '\t'), float64(t.from.Weights[e.position]), 'f', -1, 32)
	}
	return append(row, '\n')
}

// readsBack reports whether the reader takes the header of the table at path as it was meant.
func (t *edgeTable) readsBack(path string) (understood bool) {
	_ = input.ReadEdges(path, input.Options{}, func(e input.Edge) error {
		understood = e.FromType == t.from.Name && e.ToType == t.to.Name && e.Line == 2
		return io.EOF // the first row is enough
	})
	return understood
}

// appendCell turns a line break into a space, since a row cannot span lines.
func appendCell(row, text []byte) []byte {
	start := len(row)
	row = result.AppendField(row, text)
	for i := start; i < len(row); i++ {
		if row[i] == '\r' || row[i] == '\n' {
			row[i] = ' '
		}
	}
	return row
}

// checkIDs refuses ids that appendCell would change.
func checkIDs(g *graph.Graph) error {
	for _, t := range g.Types {
		if !bytes.ContainsAny(t.IDs.Bytes, "\r\n") {
			continue
		}
		for i := range t.IDs.Len() {
			if id := t.IDs.At(i); bytes.ContainsAny(id, "\r\n") {
				return fault.BadInput("the id %.80q of type %s has a line break, which a tab-separated edge table cannot hold", id, t.Name)
			}
		}
	}
	return nil
}
