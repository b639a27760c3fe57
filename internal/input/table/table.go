// Package table reads rows of text from delimited or Parquet files.
package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/hetvec/hetvec/internal/fault"
)

// Format says what is known of a file. The zero Format is UTF-8 with any common separator.
type Format struct {
	// Encoding is a name from the WHATWG Encoding Standard, or Bytes.
	Encoding string
	// Separator, unless zero, is the byte between fields, or WholeLines.
	Separator byte
	// Literal makes quotes ordinary characters.
	Literal bool
}

const (
	// Bytes is the Encoding that passes text on unchecked.
	Bytes = "\x00bytes"
	// WholeLines is the Separator that makes each line one field.
	WholeLines = '\n'

	// MaxRowBytes is the longest row.
	MaxRowBytes = 16 << 20

	headRows  = 200
	headBytes = 1 << 20
)

// Row is a copy of one row.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns cell i, or nothing if the row has none.
func (r Row) Cell(i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return r.Cells[i]
}

// source yields rows, and io.EOF after the last.
type source interface {
	read(fields [][]byte) (row [][]byte, line int, err error)
}

// Reader steps through a table. It skips empty rows and drops empty fields from the end of a row.
type Reader struct {
	Path string
	// Head holds the first rows that Next has yet to return. The caller may drop some from its front.
	Head []Row
	// Headed is set if the file's format guarantees that the first row names the columns.
	Headed bool

	// Fields is the current row, valid until Next. Line is where it begins.
	Fields [][]byte
	Line   int

	source  source
	closers []io.Closer
	err     error
}

// Open reads the head of a table, which may be compressed with gzip or zstd.
func Open(path string, format Format) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.BadInput("%w", err)
	}
	r := &Reader{Path: path, closers: []io.Closer{file}}
	if err := r.start(file, format); err != nil {
		r.Close()
		return nil, fault.BadInput("%s: %w", path, err)
	}
	var head []Row
	for size := 0; len(head) < headRows && (size < headBytes || len(head) < 3) && r.Next(); {
		for _, field := range r.Fields {
			size += len(field) + 1
		}
		head = append(head, r.copyRow())
	}
	if err := r.Err(); err != nil {
		r.Close()
		return nil, err
	}
	r.Head = head
	return r, nil
}

func (r *Reader) copyRow() Row {
	row := Row{r.Line, make([]string, len(r.Fields))}
	for i, field := range r.Fields {
		row.Cells[i] = string(field)
	}
	return row
}

func (r *Reader) start(file *os.File, format Format) error {
	buffered := bufio.NewReaderSize(file, blockBytes)
	var stream io.Reader = buffered
	magic, _ := buffered.Peek(5)
	switch {
	case len(magic) == 5 && bytes.HasPrefix(magic, []byte("PAR1")) && magic[4] < ' ' && magic[4] > '\r':
		rows, err := openParquet(file)
		if err != nil {
			return err
		}
		r.source, r.Headed, r.closers = rows, true, append(r.closers, rows)
		return nil
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		stream = unzipped
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(buffered)
		if err != nil {
			return err
		}
		stream, r.closers = decoder, append(r.closers, decoder.IOReadCloser())
	}
	var err error
	r.source, err = openText(stream, format)
	return err
}

// Next moves to the next row. When it returns false, Err says whether the table was whole.
func (r *Reader) Next() bool {
	r.Fields = r.Fields[:0]
	if len(r.Head) > 0 {
		for _, cell := range r.Head[0].Cells {
			r.Fields = append(r.Fields, []byte(cell))
		}
		r.Line, r.Head = r.Head[0].Line, r.Head[1:]
		return true
	}
	for len(r.Fields) == 0 && r.err == nil {
		r.Fields, r.Line, r.err = r.source.read(r.Fields)
		if r.err != nil && !errors.Is(r.err, io.EOF) {
			r.err = r.Errorf("%w", r.err)
		}
		for len(r.Fields) > 0 && len(r.Fields[len(r.Fields)-1]) == 0 {
			r.Fields = r.Fields[:len(r.Fields)-1]
		}
	}
	return r.err == nil
}

// Field returns field i of the current row, or nothing if it has none.
func (r *Reader) Field(i int) []byte {
	if uint(i) < uint(len(r.Fields)) {
		return r.Fields[i]
	}
	return nil
}

// Err returns what stopped Next, unless that was the end of the table.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// Errorf reports bad input at the current row.
func (r *Reader) Errorf(format string, args ...any) error { return r.ErrorAt(r.Line, format, args...) }

// ErrorAt reports bad input at a line, or at a row of a Parquet file.
func (r *Reader) ErrorAt(line int, format string, args ...any) error {
	place := fmt.Sprintf("%s:%d", r.Path, line)
	if r.Headed && line == 0 {
		place = r.Path
	} else if r.Headed {
		place = fmt.Sprintf("%s: row %d", r.Path, line)
	}
	return fault.BadInput("%s: %w", place, fmt.Errorf(format, args...))
}

// Close releases the file.
func (r *Reader) Close() {
	for _, closer := range r.closers {
		closer.Close()
	}
}

// Each calls visit for every row of a file.
func Each(path string, format Format, visit func(*Reader) error) error {
	r, err := Open(path, format)
	if err != nil {
		return err
	}
	defer r.Close()
	for r.Next() {
		if err := visit(r); err != nil {
			return err
		}
	}
	return r.Err()
}
