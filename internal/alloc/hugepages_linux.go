package alloc

import "golang.org/x/sys/unix"

// adviseHugePages spares random row access most of its TLB misses.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
}
