package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"
	"github.com/edsrzf/mmap-go"

	"github.com/hetvec/hetvec/internal/fault"
)

// npyTypes reads one value of each NumPy type. The digit is its size in bytes.
var npyTypes = map[string]func([]byte) float32{
	"<f2": func(b []byte) float32 { return float16.Float16Frombits(binary.LittleEndian.Uint16(b)).Float32() },
	"<f4": func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) },
	"<f8": func(b []byte) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(b))) },
	"<i4": func(b []byte) float32 { return float32(int32(binary.LittleEndian.Uint32(b))) },
	"<i8": func(b []byte) float32 { return float32(int64(binary.LittleEndian.Uint64(b))) },
	"|u1": func(b []byte) float32 { return float32(b[0]) },
	"|b1": func(b []byte) float32 { return float32(b[0]) },
}

// matrix is a view of a .npy file's values.
type matrix struct {
	rows, columns         int
	rowBytes, columnBytes int
	data                  []byte
	value                 func([]byte) float32
}

func viewMatrix(content []byte) (m matrix, err error) {
	defer func() {
		if recover() != nil { // the library trusts the header's punctuation
			err = errors.New("the .npy header is damaged")
		}
	}()
	if len(content) > 12 && content[6] == 2 && int64(binary.LittleEndian.Uint32(content[8:])) > int64(len(content)) {
		return m, errors.New("the .npy header is damaged")
	}
	rest := bytes.NewReader(content)
	file, err := npy.NewReader(rest)
	if err != nil {
		return m, err
	}
	described := file.Header.Descr
	kind := strings.Trim(described.Type, "'")
	if m.value = npyTypes[kind]; m.value == nil || len(described.Shape) != 2 {
		return m, fmt.Errorf("features must be a matrix of float16, float32, float64, int32, int64, uint8 or bool, but this is %s of shape %v", kind, described.Shape)
	}
	size := int(kind[2] - '0')
	m.rows, m.columns, m.data = described.Shape[0], described.Shape[1], content[len(content)-rest.Len():]
	if min(m.rows, m.columns) < 1 || m.rows > len(m.data)/size/m.columns {
		return m, fmt.Errorf("the file does not hold the %d by %d values that its header promises", m.rows, m.columns)
	}
	if m.rowBytes, m.columnBytes = size*m.columns, size; described.Fortran {
		m.rowBytes, m.columnBytes = size, size*m.rows
	}
	return m, nil
}

// addFeatureMatrix gives row i of a .npy file to the node whose id is i.
func (l *loader) addFeatureMatrix(t int, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fault.BadInput("%w", err)
	}
	defer file.Close()
	content, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return fault.BadInput("%s: not a .npy file: %w", path, err)
	}
	defer func() { _ = content.Unmap() }()
	m, err := viewMatrix(content)
	if err != nil {
		return fault.BadInput("%s: %w", path, err)
	}
	ids := l.IDs(t)
	values := make([]float32, 0, min(ids.Len(), m.rows)*m.columns)
	for node := range ids.Len() {
		row, ok := wholeNumber(ids.At(node))
		if !ok || row >= int64(m.rows) {
			return fault.BadInput("%s has no row for %s:%s. Its rows belong to the ids 0 to %d; for other ids, use a table with the id in its first column", path, name, ids.At(node), m.rows-1)
		}
		for column := range m.columns {
			value := m.value(m.data[int(row)*m.rowBytes+column*m.columnBytes:])
			if value-value != 0 {
				return fault.BadInput("%s: the value at [%d, %d] is not a finite float32", path, row, column)
			}
			values = append(values, value)
		}
	}
	l.SetFeatures(t, values, m.columns)
	return nil
}
