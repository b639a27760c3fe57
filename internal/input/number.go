package input

import (
	"bytes"
	"errors"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hetvec/hetvec/internal/input/table"
)

// numbers reads a table's numbers, which use either a decimal point or a decimal comma.
type numbers struct{ decimalComma bool }

var (
	commaDecimal = regexp.MustCompile(`^[-+]?\d*,\d+([eE][-+]?\d+)?$`)
	// underflowed matches a number that is not zero, whatever its exponent made of it.
	underflowed    = regexp.MustCompile(`^[^eE]*[1-9]`)
	commaThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
)

// numbersOf looks in columns [low, high) for a comma that can only be a decimal one.
func numbersOf(head []table.Row, low, high int) numbers {
	for _, row := range head {
		for i := low; i < high; i++ {
			if cell := row.Cell(i); strings.Contains(cell, ",") && commaDecimal.MatchString(cell) && !commaThousands.MatchString(cell) {
				return numbers{decimalComma: true}
			}
		}
	}
	return numbers{}
}

// parse returns a finite number. Its errors complete a sentence that begins with the text.
func (n numbers) parse(text []byte) (float64, error) {
	if value, ok := wholeNumber(text); ok {
		return float64(value), nil
	}
	if n.decimalComma {
		if bytes.IndexByte(text, '.') >= 0 {
			return 0, errors.New("has a point, but other rows have a decimal comma; write numbers without thousands separators")
		}
		text = bytes.Replace(text, []byte(","), []byte("."), 1)
	}
	value, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil && bytes.IndexByte(text, ',') >= 0:
		return 0, errors.New("has a comma that may mark thousands or decimals; write it as 1234 or 1.234")
	case err != nil && !errors.Is(err, strconv.ErrRange), math.IsNaN(value):
		return 0, errors.New("is not a number")
	case math.Abs(value) > math.MaxFloat32:
		return 0, errors.New("is too large; the limit is 3.4e38")
	}
	return value, nil
}

// weight reads field column of the current row.
func (n numbers) weight(r *table.Reader, column int) (float32, error) {
	text := r.Field(column)
	value, err := n.parse(text)
	switch {
	case len(text) == 0:
		return 0, r.Errorf("the weight is missing")
	case err != nil:
		return 0, r.Errorf("the weight %.40q %w", text, err)
	case value < 0:
		return 0, r.Errorf("the weight %.40q is negative", text)
	case value < 0x1p-126 && (value > 0 || underflowed.Match(text)):
		return 0, r.Errorf("the weight %.40q is too small; the limit is 1.2e-38", text)
	}
	return float32(value), nil
}

// appendFeatures adds cells of the current row to values.
func (n numbers) appendFeatures(values []float32, r *table.Reader, cells iter.Seq[[]byte]) ([]float32, error) {
	for text := range cells {
		value, err := n.parse(text)
		if err != nil {
			return nil, r.Errorf("the feature %.40q %w", text, err)
		}
		values = append(values, float32(value))
	}
	return values, nil
}

// wholeNumber reads up to 18 digits.
func wholeNumber(text []byte) (int64, bool) {
	var value int64
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		value = 10*value + int64(c-'0')
	}
	return value, len(text) > 0 && len(text) <= 18
}
