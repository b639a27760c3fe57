package result

import (
	"bytes"
	"fmt"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
)

// npyHeader is the 128 bytes that numpy.save puts before a float32 matrix.
func npyHeader(rows, cols int) []byte {
	const dictionaryLength = 118
	dictionary := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols)
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%-*s\n", dictionaryLength, dictionaryLength-1, dictionary)
}

// viewNPY reads a file's content, in place, as a matrix of the given shape.
func viewNPY(content []byte, rows, cols int) (kernel.Matrix, error) {
	header := npyHeader(rows, cols)
	if want := int64(len(header)) + 4*int64(rows)*int64(cols); int64(len(content)) != want {
		return kernel.Matrix{}, fmt.Errorf("it has %d bytes, but %d vectors of %d values take %d", len(content), rows, cols, want)
	}
	values, ok := bytes.CutPrefix(content, header)
	if !ok {
		return kernel.Matrix{}, fmt.Errorf("it is not a %d by %d matrix of float32", rows, cols)
	}
	return kernel.View(alloc.Cast[float32](values), rows, cols), nil
}
