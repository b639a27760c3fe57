// Package export writes a result in the formats of other tools.
package export

import (
	"bufio"
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/parallel"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/whole"
)

// Formats lists what Write can write.
var Formats = []string{"word2vec", "word2vec-binary", "tsv", "parquet", "projector"}

// selection is the rows to export.
type selection struct {
	*result.Result
	rows []int
}

// Write puts the given rows of a result at path, whole or not at all.
func Write(ctx context.Context, r *result.Result, rows []int, format, path string) error {
	s := selection{r, rows}
	var write func(context.Context, *bufio.Writer) error
	switch strings.ToLower(format) {
	case "word2vec":
		write = s.writeWord2vecText
	case "word2vec-binary":
		write = s.writeWord2vecBinary
	case "tsv":
		write = s.writeTable
	case "parquet":
		write = s.writeParquet
	case "projector":
		return s.writeProjector(ctx, path)
	default:
		return fault.BadInput("there is no format %q; choose from %s", format, strings.Join(Formats, ", "))
	}
	return whole.WriteFile(path, func(w *bufio.Writer) error { return write(ctx, w) })
}

// chunkValues is how many floats are formatted as one job.
const chunkValues = 1 << 16

// writeLines writes a header and then a line for each row, formatted on all cores.
func (s selection) writeLines(ctx context.Context, w *bufio.Writer, header string, appendLine func(line []byte, row int) []byte) error {
	if _, err := w.WriteString(header); err != nil {
		return err
	}
	chunks := slices.Collect(slices.Chunk(s.rows, 1+chunkValues/s.Vectors.Cols))
	texts := make([][]byte, 4*runtime.GOMAXPROCS(0))
	for wave := range slices.Chunk(chunks, len(texts)) {
		if err := parallel.For(ctx, len(wave), func(i int) {
			text := texts[i][:0]
			for _, row := range wave[i] {
				text = append(appendLine(text, row), '\n')
			}
			texts[i] = text
		}); err != nil {
			return err
		}
		for _, text := range texts[:len(wave)] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendValues writes the fewest digits that read back as the same float32.
func (s selection) appendValues(line []byte, row int, separator byte) []byte {
	for _, value := range s.Vectors.Row(row) {
		line = append(strconv.AppendFloat(line, float64(value), 'g', -1, 32), separator)
	}
	return line[:len(line)-1]
}

func (s selection) writeTable(ctx context.Context, w *bufio.Writer) error {
	header := []string{"type", "id", "name"}
	for i := range s.Vectors.Cols {
		header = append(header, "v"+strconv.Itoa(i))
	}
	return s.writeLines(ctx, w, strings.Join(header, "\t")+"\n", func(line []byte, row int) []byte {
		return s.appendValues(append(s.AppendFields(line, row), '\t'), row, '\t')
	})
}
