package alloc

import "github.com/KimMachineGun/automemlimit/memlimit"

// Limit is the memory of the machine or of the container, in bytes, or 0 if it is unknown.
func Limit() uint64 {
	limit, _ := memlimit.FromSystem()
	if container, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, container)
	}
	return limit
}
