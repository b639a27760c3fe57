package paramserver

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/wire"
)

// Codec is how a vector travels: a float32 scale, then Dim values as int8, or as float32 if
// Exact. A change to a vector has the float32 keep of model.Merge in front of that.
type Codec struct {
	Dim   int
	Exact bool
}

// VectorBytes is the size of an encoded vector.
func (c Codec) VectorBytes() int {
	if c.Exact {
		return 4 + 4*c.Dim
	}
	return 4 + c.Dim
}

// ChangeBytes is the size of an encoded change.
func (c Codec) ChangeBytes() int { return 4 + c.VectorBytes() }

// Encode writes row to the start of dst.
func (c Codec) Encode(dst []byte, row []float32) {
	if c.Exact {
		putFloat(dst, 1)
		copy(dst[4:], alloc.Cast[byte](row[:c.Dim]))
	} else {
		putFloat(dst, kernel.Quantize(dst[4:4+c.Dim], row[:c.Dim]))
	}
}

// Decode does row = vector.
func (c Codec) Decode(row []float32, vector []byte) {
	if c.Exact {
		copy(row, c.floats(vector))
	} else {
		kernel.Dequantize(row[:c.Dim], vector[4:4+c.Dim], getFloat(vector))
	}
}

// Blend does row = keep*row + weight*vector.
func (c Codec) Blend(row []float32, keep float32, vector []byte, weight float32) {
	if c.Exact {
		kernel.Blend(row[:c.Dim], keep, c.floats(vector), weight)
	} else {
		kernel.BlendQuantized(row[:c.Dim], keep, vector[4:4+c.Dim], weight*getFloat(vector))
	}
}

// EncodeChange writes the change row = keep*row + payload to the start of dst.
func (c Codec) EncodeChange(dst []byte, keep float32, payload []float32) {
	putFloat(dst, keep)
	c.Encode(dst[4:], payload)
}

// SplitChange returns the two terms of a change.
func SplitChange(change []byte) (keep float32, payload []byte) { return getFloat(change), change[4:] }

// Apply merges a change into row.
func (c Codec) Apply(row []float32, change []byte) { c.Blend(row, getFloat(change), change[4:], 1) }

// Sound reports whether a change has a keep from 0 to 1 and a finite payload.
func (c Codec) Sound(change []byte) bool {
	keep, payload := SplitChange(change)
	scale := getFloat(payload)
	return keep >= 0 && keep <= 1 && scale >= 0 && scale < maxScale && (!c.Exact || kernel.Finite(c.floats(payload)))
}

// maxScale leaves room for a vector's square in a float32.
const maxScale = 1e15

func (c Codec) floats(vector []byte) []float32 { return alloc.Cast[float32](vector[4 : 4+4*c.Dim]) }

func getFloat(data []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data)) }

func putFloat(data []byte, value float32) {
	binary.LittleEndian.PutUint32(data, math.Float32bits(value))
}

// Format says what a pull or push carries: for each row its Parts in order, and then, for
// shard 0 alone, the dense parameters as one exact vector.
type Format struct {
	Parts        model.PartSet
	Dense, Exact bool
}

// PartList lists the parts that are carried.
func (f Format) PartList() (parts []model.Part) {
	for part := range model.Parts {
		if f.Parts[part] {
			parts = append(parts, part)
		}
	}
	return parts
}

// DenseCodec is the codec of a layout's dense parameters.
func DenseCodec(layout model.Layout) Codec { return Codec{layout.Dense, true} }

// appendIDs writes ascending rows as the gaps between them, which mostly take one byte.
// They never take more bytes than the shard has rows.
func appendIDs(ids []byte, rows []uint32) []byte {
	next := uint32(0)
	for _, row := range rows {
		ids, next = binary.AppendUvarint(ids, uint64(row-next)), row+1
	}
	return ids
}

// idReader undoes appendIDs a piece at a time.
type idReader struct {
	ids         []byte
	next, limit uint64
}

func (r *idReader) read(rows []uint32) error {
	for i := range rows {
		gap, size := binary.Uvarint(r.ids)
		if size <= 0 || gap >= r.limit-r.next {
			return fmt.Errorf("%w: it names a row that the shard does not hold", wire.ErrMalformed)
		}
		rows[i] = uint32(r.next + gap)
		r.ids, r.next = r.ids[size:], r.next+gap+1
	}
	return nil
}
