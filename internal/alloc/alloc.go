// Package alloc keeps large float arrays outside the Go heap, where the collector would
// let garbage grow in proportion to them.
package alloc

import (
	"fmt"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// Region is page-aligned memory that starts as zeros and must be freed.
type Region struct {
	Floats []float32
	mapped mmap.MMap
}

// New maps room for count floats. Pages cost nothing until they are written.
func New(count int) (*Region, error) {
	mapped, err := mmap.MapRegion(nil, 4*max(count, 1), mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %d bytes: %w", 4*count, err)
	}
	adviseHugePages(mapped)
	return &Region{Cast[float32]([]byte(mapped))[:count], mapped}, nil
}

// Free returns the memory. Floats, and every slice of it, must not be used afterwards.
func (r *Region) Free() {
	r.Floats = nil
	_ = r.mapped.Unmap() // fails only when already freed
}

// Plain lists the element types that Cast may reinterpret.
type Plain interface {
	~byte | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Cast views the same memory as another element type. Every supported platform is
// little-endian, as are the file and wire formats.
func Cast[To, From Plain](values []From) []To {
	var from From
	var to To
	count := len(values) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), count)
}
