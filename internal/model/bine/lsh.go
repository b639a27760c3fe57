package bine

import (
	"math"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/rng"
)

// bands is the number of MinHash functions, each a band of its own. Two nodes whose sets of
// neighbours have Jaccard similarity J share a bucket with probability 1 - (1-J)^bands.
const bands = 16

// buckets holds a node's bucket in each band, 16 bits each. No index from a bucket to its
// nodes is needed, since a negative is drawn from the whole side and then tested.
type buckets [bands / 4]uint64

// hashBuckets hashes every node's set of neighbours.
func hashBuckets(b *bipartite, seed uint64) []buckets {
	const lshStream = 0x6c7368
	random := rng.New(seed, lshStream)
	salt := random.Uint64()
	var multipliers [bands]uint64
	for band := range multipliers {
		multipliers[band] = random.Uint64() | 1
	}
	all := alloc.Slice[buckets](b.nodes(), b.nodes())
	for _, members := range b.members {
		for _, node := range members {
			neighbours, _ := b.edgesOf(node)
			all[node] = minHash(neighbours, salt, &multipliers)
		}
	}
	return all
}

func minHash(set []uint32, salt uint64, multipliers *[bands]uint64) (hashed buckets) {
	var least [bands]uint64
	for band := range least {
		least[band] = math.MaxUint64
	}
	for _, member := range set {
		scattered := rng.Mix(salt ^ uint64(member))
		for band, multiplier := range multipliers {
			least[band] = min(least[band], scattered*multiplier)
		}
	}
	for band, hash := range least {
		hashed[band/4] = hashed[band/4]<<16 | rng.Mix(hash)>>48
	}
	return hashed
}

// shares reports whether two nodes have the same bucket in any band. Subtracting 1 from
// every band sets a high bit that was clear only if some band was zero.
func (b *buckets) shares(other *buckets) bool {
	const lowBits, highBits = 0x0001_0001_0001_0001, 0x8000_8000_8000_8000
	w, x, y, z := b[0]^other[0], b[1]^other[1], b[2]^other[2], b[3]^other[3]
	return ((w-lowBits)&^w|(x-lowBits)&^x|(y-lowBits)&^y|(z-lowBits)&^z)&highBits != 0
}
