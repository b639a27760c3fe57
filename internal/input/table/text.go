package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// maxColumns bounds the memory of a row, in which an empty field takes 24 times its bytes.
const maxColumns = 1 << 18

// text splits lines into fields. encoding/csv allocates for every row, and knows neither
// runs of spaces nor the bare quotes of tab-separated files.
type text struct {
	*lines
	Format
	// unquoted holds the fields of a row that has quotes, and ends says where each stops.
	unquoted []byte
	ends     []int
}

func openText(stream io.Reader, format Format) (*text, error) {
	lines, err := newLines(stream, format.Encoding)
	if err != nil {
		return nil, err
	}
	t := &text{lines: lines, Format: format}
	if err := t.fill(); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if t.Separator == 0 {
		t.Separator = commonSeparator(t.rest)
	}
	return t, nil
}

// commonSeparator picks the separator that is on the most lines, outside quotes. The earlier
// of separators wins a tie, and a space counts for half, since it is common within a field.
func commonSeparator(block []byte) byte {
	const separators = "\t;,| "
	var scores [256]int
	for lines := 0; lines < headRows && len(block) > 0; {
		var line []byte
		line, block = cutLine(block, true)
		if line = bytes.Trim(line, " "); len(bytes.TrimSpace(line)) == 0 || IsComment(string(line[:min(2, len(line))])) {
			continue
		}
		lines++
		var seen [256]bool
		quoted := false
		for i, c := range line {
			if c == '"' {
				quoted = !quoted && bytes.IndexByte(line[i+1:], '"') >= 0
			}
			seen[c] = seen[c] || !quoted
		}
		for _, c := range []byte(separators) {
			if seen[c] && c == ' ' {
				scores[c]++
			} else if seen[c] {
				scores[c] += 2
			}
		}
	}
	best := separators[0]
	for _, c := range []byte(separators) {
		if scores[c] > scores[best] {
			best = c
		}
	}
	return best
}

// IsComment reports whether a row that begins with cell is a remark. An id such as #golang is not.
func IsComment(cell string) bool {
	return cell != "" && (cell[0] == '#' || cell[0] == '%') && (len(cell) == 1 || cell[1] == ' ' || cell[1] == cell[0])
}

func (t *text) read(fields [][]byte) ([][]byte, int, error) {
	line, err := t.next()
	number := t.number
	switch {
	case err != nil:
	case t.quotes && !t.Literal && bytes.IndexByte(line, '"') >= 0:
		fields, err = t.splitQuoted(line, fields)
	case t.Separator == ' ':
		fields = splitSpaces(line, fields)
	default:
		start, separator := 0, t.Separator
		for i, c := range line {
			if c == separator && len(fields) < maxColumns {
				fields, start = append(fields, trim(line[start:i])), i+1
			}
		}
		fields = append(fields, trim(line[start:]))
	}
	if len(fields) > maxColumns {
		err = fmt.Errorf("the row has more than the limit of %d columns", maxColumns)
	}
	return fields, number, err
}

func trim(field []byte) []byte {
	const span = utf8.RuneSelf - '!'
	if len(field) > 0 && field[0]-'!' < span && field[len(field)-1]-'!' < span {
		return field
	}
	return bytes.TrimSpace(field)
}

func splitSpaces(line []byte, fields [][]byte) [][]byte {
	start := 0
	for i, c := range line {
		if c == ' ' || c == '\t' {
			if i > start && len(fields) < maxColumns {
				fields = append(fields, line[start:i])
			}
			start = i + 1
		}
	}
	return append(fields, line[start:])
}

// fieldEnd finds the next separator, or the end of the line.
func (t *text) fieldEnd(line []byte) int {
	for i, c := range line {
		if c == t.Separator || c == '\t' && t.Separator == ' ' {
			return i
		}
	}
	return len(line)
}

func (t *text) splitQuoted(line []byte, fields [][]byte) ([][]byte, error) {
	t.unquoted, t.ends = t.unquoted[:0], t.ends[:0]
	for {
		for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && t.Separator != '\t') {
			line = line[1:]
		}
		rest, quoted, err := t.unquote(line)
		if err != nil {
			return nil, err
		}
		end := t.fieldEnd(rest)
		if !quoted {
			t.unquoted = append(t.unquoted, trim(rest[:end])...)
		}
		if t.ends = append(t.ends, len(t.unquoted)); end == len(rest) || len(t.ends) > maxColumns {
			break
		}
		line = rest[end+1:]
	}
	start := 0
	for _, end := range t.ends {
		fields, start = append(fields, t.unquoted[start:end]), end
	}
	return fields, nil
}

// unquote adds the quoted field that begins line, if there is one, to t.unquoted, and returns
// what follows it. Tab-separated files are seldom quoted on purpose, so in them a field never
// spans lines, and a quote that does not enclose a whole field is text.
func (t *text) unquote(line []byte) (rest []byte, quoted bool, err error) {
	if len(line) == 0 || line[0] != '"' {
		return line, false, nil
	}
	start, lenient := len(t.unquoted), t.Separator == '\t'
	rest = line[1:]
	for {
		part, after, closed := bytes.Cut(rest, []byte{'"'})
		t.unquoted = append(t.unquoted, part...)
		switch {
		case closed && len(after) > 0 && after[0] == '"':
			t.unquoted, rest = append(t.unquoted, '"'), after[1:]
		case closed && len(trim(after[:t.fieldEnd(after)])) == 0:
			return after, true, nil
		case lenient:
			t.unquoted = t.unquoted[:start]
			return line, false, nil
		case closed:
			return nil, false, errors.New(`text follows a closing quote; within quotes, write a quote as ""`)
		default:
			t.unquoted = append(t.unquoted, '\n')
			if rest, err = t.next(); errors.Is(err, io.EOF) || len(t.unquoted) > MaxRowBytes {
				return nil, false, errors.New("a quote opens here and is never closed")
			} else if err != nil {
				return nil, false, err
			}
		}
	}
}
