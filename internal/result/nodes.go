package result

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/hetvec/hetvec/internal/graph"
)

// The node table is quoted as RFC 4180 has it. encoding/csv cannot carry it, because its
// reader drops a carriage return before a line feed even inside quotes.
const nodesHeader = "type\tid\tname\n"

var quote, doubledQuote = []byte(`"`), []byte(`""`)

func writeNodes(w *bufio.Writer, g *graph.Graph) error {
	_, err := w.WriteString(nodesHeader)
	for i := range g.Types {
		t := &g.Types[i]
		prefix := append(AppendField(nil, []byte(t.Name)), '\t')
		for node := 0; node < int(t.Count) && err == nil; node++ {
			line := append(AppendField(append(w.AvailableBuffer(), prefix...), t.IDs.At(node)), '\t')
			if t.Names.Len() > 0 {
				line = AppendField(line, t.Names.At(node))
			}
			_, err = w.Write(append(line, '\n'))
		}
	}
	return err
}

// AppendField appends value to a line of a tab-separated table, in quotes if a reader would
// otherwise cut or trim it.
func AppendField(line, value []byte) []byte {
	plain := len(bytes.TrimSpace(value)) == len(value)
	for _, c := range value {
		plain = plain && c != '"' && c != '\t' && c != '\n' && c != '\r'
	}
	if plain {
		return append(line, value...)
	}
	return append(append(append(line, '"'), bytes.ReplaceAll(value, quote, doubledQuote)...), '"')
}

// cutField splits the first field from the rest of a line.
func cutField(line []byte) (field, rest []byte) {
	if len(line) == 0 || line[0] != '"' {
		for i, c := range line {
			if c == '\t' {
				return line[:i], line[i+1:]
			}
		}
		return line, nil
	}
	end := indexUnquoted(line, '\t')
	if end < 0 {
		end = len(line)
	}
	field = bytes.ReplaceAll(bytes.TrimSuffix(line[1:end], quote), doubledQuote, quote)
	return field, line[min(end+1, len(line)):]
}

// indexUnquoted finds the first separator outside quotes, or returns -1.
func indexUnquoted(text []byte, separator byte) int {
	quoted := false
	for i, c := range text {
		if c == '"' {
			quoted = !quoted
		} else if c == separator && !quoted {
			return i
		}
	}
	return -1
}

// nodeTable reads nodes.tsv in place.
type nodeTable struct {
	text []byte
	// starts[row] is where the row's id begins, and ends[row] is its line feed.
	starts, ends []int
}

// indexNodes finds the rows of text, and checks them against the types that it should list.
func indexNodes(text []byte, types []TypeCount, nodes int) (nodeTable, error) {
	if !bytes.HasPrefix(text, []byte(nodesHeader)) {
		return nodeTable{}, errors.New("line 1 is not the header type, id, name")
	}
	capacity := min(nodes, len(text))
	table := nodeTable{text, make([]int, 0, capacity), make([]int, 0, capacity)}
	at, nextQuote := len(nodesHeader), -1
	for _, t := range types {
		prefix := append(AppendField(nil, []byte(t.Name)), '\t')
		for range t.Nodes {
			rest := text[at:]
			if nextQuote < at {
				before, _, _ := bytes.Cut(rest, quote)
				nextQuote = at + len(before)
			}
			length := bytes.IndexByte(rest, '\n')
			if nextQuote < at+length {
				length = indexUnquoted(rest, '\n')
			}
			if length < 0 {
				return nodeTable{}, fmt.Errorf("it ends after %d of %d nodes", len(table.ends), nodes)
			}
			if !bytes.HasPrefix(rest[:length], prefix) {
				return nodeTable{}, fmt.Errorf("line %d should be a node of type %s", 1+bytes.Count(text[:at], []byte("\n")), t.Name)
			}
			table.starts, table.ends = append(table.starts, at+len(prefix)), append(table.ends, at+length)
			at += length + 1
		}
	}
	if at != len(text) {
		return nodeTable{}, fmt.Errorf("it has more than %d nodes", nodes)
	}
	return table, nil
}

// ID returns a row's id. The caller must not change it, or use it after Close.
func (t *nodeTable) ID(row int) []byte {
	id, _ := cutField(t.text[t.starts[row]:t.ends[row]])
	return id
}

// Name returns a row's name, which may be empty, on the same terms as ID.
func (t *nodeTable) Name(row int) []byte {
	_, rest := cutField(t.text[t.starts[row]:t.ends[row]])
	name, _ := cutField(rest)
	return name
}
