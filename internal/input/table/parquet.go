package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"strconv"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio/npy/float16"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetRows yields the names of the flat columns, then their values as text.
type parquetRows struct {
	columns []parquetColumn
	groups  []parquet.RowGroup
	// left counts the unread rows of the current group.
	left int64
	row  int
	text []byte
}

type parquetColumn struct {
	name    string
	index   int
	logical format.LogicalTypeValue
	reader  parquet.ColumnChunkValueReader
	// unread is the part of buffer that no row has taken.
	buffer, unread []parquet.Value
}

// survive turns the library's panic over a damaged file into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}

func openParquet(file *os.File) (rows *parquetRows, err error) {
	defer survive(&err)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(blockBytes))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged: %v", err) //nolint:errorlint // a wrapped io.EOF would pass for the table's end
	}
	rows = &parquetRows{groups: opened.RowGroups(), row: -1}
	for _, column := range opened.Root().Columns() {
		if !column.Leaf() || column.Repeated() {
			continue
		}
		c := parquetColumn{name: column.Name(), index: column.Index(), buffer: make([]parquet.Value, 512)}
		if logical := column.Type().LogicalType(); logical != nil {
			c.logical = logical.Value
		}
		rows.columns = append(rows.columns, c)
	}
	if len(rows.columns) == 0 {
		return nil, errors.New("the Parquet file has no plain columns")
	}
	return rows, nil
}

func (p *parquetRows) read(fields [][]byte) (row [][]byte, line int, err error) {
	if p.row++; p.row == 0 {
		for _, c := range p.columns {
			fields = append(fields, []byte(c.name))
		}
		return fields, 0, nil
	}
	for p.left <= 0 {
		if len(p.groups) == 0 {
			return nil, p.row, io.EOF
		}
		if err := p.nextGroup(); err != nil {
			return nil, p.row, err
		}
	}
	p.left--
	p.text = p.text[:0]
	for i := range p.columns {
		c, start := &p.columns[i], len(p.text)
		if len(c.unread) == 0 {
			if err := c.fill(); err != nil {
				return nil, p.row, err
			}
		}
		p.text, c.unread = c.appendText(p.text, &c.unread[0]), c.unread[1:]
		fields = append(fields, p.text[start:])
	}
	if !utf8.Valid(p.text) {
		return nil, p.row, errors.New("a value is not UTF-8 text")
	}
	return fields, p.row, nil
}

func (p *parquetRows) nextGroup() (err error) {
	defer survive(&err)
	p.Close()
	chunks := p.groups[0].ColumnChunks()
	for i := range p.columns {
		c := &p.columns[i]
		c.reader, c.unread = parquet.NewColumnChunkValueReader(chunks[c.index]), nil
	}
	p.left, p.groups = p.groups[0].NumRows(), p.groups[1:]
	return nil
}

func (c *parquetColumn) fill() (err error) {
	defer survive(&err)
	n, err := c.reader.ReadValues(c.buffer)
	if c.unread = c.buffer[:n]; n == 0 {
		return fmt.Errorf("the Parquet file is damaged: column %q: %v", c.name, err) //nolint:errorlint // as in openParquet
	}
	return nil
}

// appendText writes a value as a text table would have it, so that ids match across formats.
func (c *parquetColumn) appendText(text []byte, value *parquet.Value) []byte {
	if value.IsNull() {
		return text
	}
	if decimal, ok := c.logical.(*format.DecimalType); ok {
		return appendDecimal(text, value, int(decimal.Scale))
	}
	integer, _ := c.logical.(*format.IntType)
	unsigned := integer != nil && !integer.IsSigned
	switch kind := value.Kind(); {
	case kind == parquet.Int32 && unsigned:
		return strconv.AppendUint(text, uint64(value.Uint32()), 10)
	case kind == parquet.Int32:
		return strconv.AppendInt(text, int64(value.Int32()), 10)
	case kind == parquet.Int64 && unsigned:
		return strconv.AppendUint(text, value.Uint64(), 10)
	case kind == parquet.Int64:
		return strconv.AppendInt(text, value.Int64(), 10)
	case kind == parquet.Float:
		return strconv.AppendFloat(text, float64(value.Float()), 'f', -1, 32)
	case kind == parquet.Double:
		return strconv.AppendFloat(text, value.Double(), 'f', -1, 64)
	case kind == parquet.Boolean || kind == parquet.Int96:
		return append(text, value.String()...)
	}
	raw := value.ByteArray()
	if _, ok := c.logical.(*format.UUIDType); ok && len(raw) == len(uuid.UUID{}) {
		return append(text, uuid.UUID(raw).String()...)
	}
	if _, ok := c.logical.(*format.Float16Type); ok && len(raw) == 2 {
		half := float16.Float16Frombits(binary.LittleEndian.Uint16(raw))
		return strconv.AppendFloat(text, float64(half.Float32()), 'f', -1, 32)
	}
	return append(text, raw...)
}

func appendDecimal(text []byte, value *parquet.Value, scale int) []byte {
	var digits big.Int
	switch value.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(value.Int32()))
	case parquet.Int64:
		digits.SetInt64(value.Int64())
	case parquet.ByteArray, parquet.FixedLenByteArray:
		raw := value.ByteArray() // big-endian two's complement
		if digits.SetBytes(raw); len(raw) > 0 && raw[0] >= 0x80 {
			digits.Sub(&digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
	}
	if text = digits.Append(text, 10); scale != 0 {
		text = strconv.AppendInt(append(text, 'e'), int64(-scale), 10)
	}
	return text
}

func (p *parquetRows) Close() error {
	for _, c := range p.columns {
		if c.reader != nil {
			c.reader.Close()
		}
	}
	return nil
}
