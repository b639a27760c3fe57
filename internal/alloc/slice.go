package alloc

import "unsafe"

// Slice is make for an array on Go's heap that may be large. Huge pages spare it most of its
// page faults and TLB misses.
func Slice[T any](length, capacity int) []T {
	values := make([]T, length, capacity)
	if size := capacity * int(unsafe.Sizeof(*new(T))); size >= 4<<20 {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size))
	}
	return values
}
