package graph

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/hetvec/hetvec/internal/rng"
)

// EdgeDigest identifies which nodes the edges lead from and to. Unlike Fingerprint, it does not
// depend on the order of rows or files, on weights, names or features, or on what relations are called.
func (g *Graph) EdgeDigest() string {
	hashes := make([]uint32, 0, g.Nodes())
	for _, t := range g.Types {
		seed := xxh3.HashString(t.Name)
		for i := range t.IDs.Len() {
			hashes = append(hashes, uint32(rng.Mix(seed^xxh3.Hash(t.IDs.At(i)))))
		}
	}
	var sum uint64
	for i, r := range g.Relations {
		view := g.Types[r.From].Along(i, false)
		for from := view.First; from < view.First+view.Count; from++ {
			for _, to := range view.Of(from) {
				sum += rng.Mix(uint64(hashes[from])<<32 | uint64(hashes[to]))
			}
		}
	}
	return fmt.Sprintf("%016x", sum)
}
