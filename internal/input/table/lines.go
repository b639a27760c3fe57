package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const blockBytes = 256 << 10

var errLongRow = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)

// lines yields decoded lines. It checks them a block at a time, which is far cheaper than one by one.
type lines struct {
	blocks   *bufio.Scanner
	encoding string
	// decoded is set if a decoder has put U+FFFD in place of bad bytes.
	decoded bool

	// rest is the unread part of the block, and the flags say what the block holds.
	rest                    []byte
	faulty, returns, quotes bool
	number                  int
}

func newLines(stream io.Reader, encoding string) (*lines, error) {
	l := &lines{encoding: cmp.Or(encoding, "utf-8")}
	var decoder transform.Transformer = transform.Nop
	if encoding != Bytes {
		named, err := htmlindex.Get(l.encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; try utf-8, latin1, windows-1252 or utf-16le", encoding)
		}
		if l.decoded = named != unicode.UTF8; l.decoded {
			decoder = named.NewDecoder()
		}
	}
	l.blocks = bufio.NewScanner(fullReader{transform.NewReader(stream, unicode.BOMOverride(decoder))})
	l.blocks.Buffer(make([]byte, blockBytes), MaxRowBytes)
	l.blocks.Split(scanBlock)
	return l, nil
}

// fullReader fills each buffer, so that blocks are large however little the decoder returns.
type fullReader struct{ io.Reader }

func (r fullReader) Read(buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Reader.Read(buffer[n:])
		n += more
	}
	return n, err
}

// scanBlock cuts off whole lines.
func scanBlock(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if !atEOF {
		// A final \r may be half of \r\n.
		end = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func (l *lines) check(text []byte) error {
	switch {
	case l.encoding == Bytes:
		return nil
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("this is not a text table: it holds a zero byte (for UTF-16, give --encoding utf-16le)")
	case !utf8.Valid(text) || l.decoded && bytes.ContainsRune(text, utf8.RuneError):
		return fmt.Errorf("the text is not valid %s; name its encoding, as in --encoding latin1", l.encoding)
	}
	return nil
}

// fill makes sure that rest holds a line.
func (l *lines) fill() error {
	if len(l.rest) > 0 {
		return nil
	}
	more := l.blocks.Scan()
	if err := l.blocks.Err(); errors.Is(err, bufio.ErrTooLong) {
		return errLongRow
	} else if err != nil || !more {
		return cmp.Or(err, io.EOF)
	}
	l.rest = l.blocks.Bytes()
	l.faulty = l.check(l.rest) != nil
	l.returns = bytes.IndexByte(l.rest, '\r') >= 0
	l.quotes = bytes.IndexByte(l.rest, '"') >= 0
	return nil
}

// next returns a line without its ending, which is \n, \r\n or \r.
func (l *lines) next() ([]byte, error) {
	l.number++
	if err := l.fill(); err != nil {
		return nil, err
	}
	var line []byte
	line, l.rest = cutLine(l.rest, l.returns)
	if l.faulty {
		return line, l.check(line)
	}
	return line, nil
}

func cutLine(text []byte, returns bool) (line, rest []byte) {
	if !returns {
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			return text[:end], text[end+1:]
		}
		return text, nil
	}
	for i, c := range text {
		if c == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			return text[:i], text[i+2:]
		} else if c == '\r' || c == '\n' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}
