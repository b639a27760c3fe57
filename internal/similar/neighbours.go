package similar

import (
	"context"
	"strconv"

	"github.com/hetvec/hetvec/internal/result"
)

// Options says which neighbours are wanted.
type Options struct {
	Top int
	// Type is the neighbours' type. Empty means each node's own, unless AnyType.
	Type    string
	AnyType bool
}

// Neighbours calls emit with the nearest other nodes, by cosine, to each of rows in turn.
func Neighbours(ctx context.Context, r *result.Result, rows []int, options Options, emit func(row int, hits []Hit) error) error {
	for len(rows) > 0 {
		among, count := r.TypeOf(rows[0]), 1
		for count < len(rows) && among.Low <= rows[count] && rows[count] < among.High {
			count++
		}
		var err error
		if options.AnyType {
			among = result.Type{High: r.Vectors.Rows}
		} else if options.Type != "" {
			if among, err = r.Type(options.Type); err != nil {
				return err
			}
		}
		search := Search{
			Candidates: r.Vectors.RowRange(among.Low, among.High), Top: options.Top, Cosine: true,
			Skip: func(query, candidate int) bool { return query == among.Low+candidate },
		}
		if err := search.Run(ctx, r.Vectors, rows[:count], func(row int, hits []Hit) error {
			for i := range hits {
				hits[i] = Hit{among.Low + hits[i].Row, max(-1, min(hits[i].Score, 1))}
			}
			return emit(row, hits)
		}); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}

// Answer is a node with its neighbours, nearest first.
type Answer struct {
	// Query is the text that named the node, if any did.
	Query string `json:"query,omitempty"`
	result.Node
	Neighbours []Neighbour `json:"neighbours"`
}

// Neighbour is a node near another.
type Neighbour struct {
	result.Node
	Cosine float32 `json:"cosine"`
}

// NewAnswer names a row and its hits.
func NewAnswer(r *result.Result, row int, hits []Hit) Answer {
	answer := Answer{Node: r.Node(row), Neighbours: make([]Neighbour, len(hits))}
	for i, hit := range hits {
		answer.Neighbours[i] = Neighbour{r.Node(hit.Row), hit.Score}
	}
	return answer
}

// TableHeader names the columns that AppendTableRows writes.
const TableHeader = "type\tid\tname\tneighbour_type\tneighbour_id\tneighbour_name\trank\tcosine\n"

// AppendTableRows appends a tab-separated line for each of a row's hits.
func AppendTableRows(text []byte, r *result.Result, row int, hits []Hit) []byte {
	for rank, hit := range hits {
		text = append(r.AppendFields(text, row), '\t')
		text = append(r.AppendFields(text, hit.Row), '\t')
		text = append(strconv.AppendInt(text, int64(rank+1), 10), '\t')
		text = append(strconv.AppendFloat(text, float64(hit.Score), 'g', -1, 32), '\n')
	}
	return text
}
