package generate

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/whole"
)

// Counts says how large a written graph is.
type Counts struct {
	Authors int   `json:"authors"`
	Papers  int   `json:"papers"`
	Venues  int   `json:"venues"`
	Edges   int64 `json:"edges"`
}

// Write streams the graph into dir as edges/, labels/ and names/, in constant memory. It
// refuses to replace tables unless overwrite is set, and leaves none half written.
func Write(ctx context.Context, dir string, authors int, seed uint64, overwrite bool) (Counts, error) {
	if authors < MinAuthors || authors > MaxAuthors {
		return Counts{}, fault.BadInput("--authors is %d, but must be from %d to %d", authors, MinAuthors, MaxAuthors)
	}
	for _, name := range []string{"edges/author_paper", "edges/paper_venue", "labels/author", "labels/venue", "names/author", "names/venue"} {
		if _, err := os.Lstat(tablePath(dir, name)); err == nil && !overwrite {
			return Counts{}, fault.BadInput("%s exists; give --overwrite to replace it", tablePath(dir, name))
		}
	}
	counts := Counts{Authors: authors, Papers: papersPerAuthor * authors, Venues: venueCount(authors)}
	err := writeTable(dir, "edges/author_paper", "author\tpaper", func(wrote *bufio.Writer) error {
		return writeTable(dir, "edges/paper_venue", "paper\tvenue", func(appeared *bufio.Writer) error {
			for p := range papers(authors, seed) {
				if p.id%4096 == 0 && ctx.Err() != nil {
					return ctx.Err()
				}
				for _, author := range p.authors {
					writePair(wrote, author, p.id)
				}
				writePair(appeared, p.id, p.venue)
				counts.Edges += int64(len(p.authors)) + 1
			}
			return wrote.Flush() // so that a full disk leaves neither table
		})
	})
	if err != nil {
		return Counts{}, err
	}
	return counts, cmp.Or(describe(dir, "author", counts.Authors, authorName), describe(dir, "venue", counts.Venues, venueName))
}

func tablePath(dir, name string) string { return filepath.Join(dir, name+".tsv") }

func writeTable(dir, name, header string, rows func(*bufio.Writer) error) error {
	return whole.WriteFile(tablePath(dir, name), func(w *bufio.Writer) error {
		_, _ = w.WriteString(header + "\n")
		return rows(w)
	})
}

// describe writes the labels and names of a type.
func describe(dir, typeName string, count int, name func(int) string) error {
	column := func(word string, text func(int) string) error {
		return writeTable(dir, word+"s/"+typeName, typeName+"\t"+word, func(w *bufio.Writer) error {
			for id := range count {
				_, _ = w.Write(append(append(startRow(w, id), text(id)...), '\n'))
			}
			return nil
		})
	}
	return cmp.Or(column("label", func(id int) string { return Areas[id%len(Areas)] }), column("name", name))
}

func startRow(w *bufio.Writer, id int) []byte {
	return append(strconv.AppendInt(w.AvailableBuffer(), int64(id), 10), '\t')
}

func writePair(w *bufio.Writer, from, to int) {
	_, _ = w.Write(append(strconv.AppendInt(startRow(w, from), int64(to), 10), '\n'))
}
