package export

import (
	"bufio"
	"context"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/hetvec/hetvec/internal/result"
)

type parquetRow struct {
	Type   string    `parquet:"type,dict"`
	ID     string    `parquet:"id"`
	Name   string    `parquet:"name"`
	Vector []float32 `parquet:"vector,list"`
}

// rowGroupValues bounds memory, since the writer holds a whole row group.
const rowGroupValues = 8 << 20

func (s selection) writeParquet(ctx context.Context, w *bufio.Writer) error {
	writer := parquet.NewGenericWriter[parquetRow](w,
		parquet.MaxRowsPerRowGroup(int64(rowGroupValues/s.Vectors.Cols)),
		parquet.KeyValueMetadata("hetvec.format_version", strconv.Itoa(result.FormatVersion)),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), // which every reader knows
		parquet.SkipPageBounds("vector", "list", "element"))
	var batch []parquetRow
	for rows := range slices.Chunk(s.rows, 1+chunkValues/s.Vectors.Cols) {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch = batch[:0]
		for _, row := range rows {
			node := s.Node(row)
			batch = append(batch, parquetRow{node.Type, node.ID, node.Name, s.Vectors.Row(row)})
		}
		if _, err := writer.Write(batch); err != nil {
			return err
		}
	}
	return writer.Close()
}
