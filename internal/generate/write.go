package generate

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hetvec/hetvec/internal/fault"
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
	counts := Counts{Authors: authors, Papers: papersPerAuthor * authors, Venues: venueCount(authors)}
	out := folder{dir: dir, overwrite: overwrite}
	wrote := out.create("edges/author_paper.tsv", "author\tpaper\n")
	appeared := out.create("edges/paper_venue.tsv", "paper\tvenue\n")
	out.describe("author", counts.Authors, authorName)
	out.describe("venue", counts.Venues, venueName)
	for p := range papers(authors, seed) {
		if p.id%4096 == 0 && cmp.Or(out.err, ctx.Err()) != nil {
			break
		}
		for _, author := range p.authors {
			writePair(wrote, author, p.id)
		}
		writePair(appeared, p.id, p.venue)
		counts.Edges += int64(len(p.authors)) + 1
	}
	return counts, out.finish(ctx.Err())
}

// folder writes tables under temporary names, and keeps its first error.
type folder struct {
	dir       string
	overwrite bool
	tables    []table
	err       error
}

type table struct {
	path string
	file *os.File
	text *bufio.Writer
}

// create returns nil once the folder has failed.
func (f *folder) create(name, header string) *bufio.Writer {
	path := filepath.Join(f.dir, name)
	if _, err := os.Lstat(path); err == nil && !f.overwrite && f.err == nil {
		f.err = fault.BadInput("%s exists; give --overwrite to replace it", path)
	}
	if f.err == nil {
		f.err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	var file *os.File
	if f.err == nil {
		file, f.err = os.Create(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)))
	}
	if f.err != nil {
		return nil
	}
	text := bufio.NewWriterSize(file, 1<<18)
	f.tables = append(f.tables, table{path, file, text})
	_, _ = text.WriteString(header) // Flush reports a failed write
	return text
}

func (f *folder) describe(typeName string, count int, name func(int) string) {
	labels := f.create("labels/"+typeName+".tsv", typeName+"\tlabel\n")
	names := f.create("names/"+typeName+".tsv", typeName+"\tname\n")
	if f.err != nil {
		return
	}
	for id := range count {
		writeText(labels, id, Areas[id%len(Areas)])
		writeText(names, id, name(id))
	}
}

func (f *folder) finish(err error) error {
	err = cmp.Or(f.err, err)
	for _, t := range f.tables {
		err = cmp.Or(err, errors.Join(t.text.Flush(), t.file.Close()))
	}
	for _, t := range f.tables {
		if err == nil {
			err = os.Rename(t.file.Name(), t.path)
		}
		if err != nil {
			os.Remove(t.file.Name())
		}
	}
	return err
}

func startRow(w *bufio.Writer, id int) []byte {
	return append(strconv.AppendInt(w.AvailableBuffer(), int64(id), 10), '\t')
}

func writePair(w *bufio.Writer, from, to int) {
	_, _ = w.Write(append(strconv.AppendInt(startRow(w, from), int64(to), 10), '\n'))
}

func writeText(w *bufio.Writer, id int, text string) {
	_, _ = w.Write(append(append(startRow(w, id), text...), '\n'))
}
