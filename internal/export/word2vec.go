package export

import (
	"bufio"
	"context"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/hetvec/hetvec/internal/alloc"
)

func (s selection) writeWord2vecText(ctx context.Context, w *bufio.Writer) error {
	return s.writeLines(ctx, w, s.word2vecHeader(), func(line []byte, row int) []byte {
		return s.appendValues(append(s.appendKey(line, row), ' '), row, ' ')
	})
}

func (s selection) writeWord2vecBinary(ctx context.Context, w *bufio.Writer) error {
	return s.writeLines(ctx, w, s.word2vecHeader(), func(line []byte, row int) []byte {
		return append(append(s.appendKey(line, row), ' '), alloc.Cast[byte](s.Vectors.Row(row))...)
	})
}

func (s selection) word2vecHeader() string {
	return fmt.Sprintf("%d %d\n", len(s.rows), s.Vectors.Cols)
}

func (s selection) appendKey(line []byte, row int) []byte {
	return appendWord(line, s.TypeOf(row).Name, s.ID(row))
}

// appendWord writes type:id as one word, which splits at its first colon.
func appendWord(line []byte, typeName string, id []byte) []byte {
	line = appendEscaped(line, []byte(typeName), func(c rune) bool { return c == ':' || unicode.IsSpace(c) })
	return appendEscaped(append(line, ':'), id, unicode.IsSpace)
}

// appendEscaped percent-encodes, as in a URL, the reserved characters, control characters,
// bytes that are not UTF-8, and the percent sign itself.
func appendEscaped(line, text []byte, reserved func(rune) bool) []byte {
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		if c == '%' || c == utf8.RuneError || unicode.IsControl(c) || reserved(c) {
			for _, b := range text[:size] {
				line = fmt.Appendf(line, "%%%02X", b)
			}
		} else {
			line = append(line, text[:size]...)
		}
		text = text[size:]
	}
	return line
}
