// Package rng gives random streams that depend only on a seed and a name for the work,
// never on which thread or machine does it.
package rng

import "math/bits"

// Stream is a wyrand generator. Unlike math/rand it inlines into the sampling loops.
type Stream uint64

// New returns the stream for a seed and the keys that name a piece of work.
func New(seed uint64, keys ...uint64) Stream {
	state := Mix(seed)
	for _, key := range keys {
		state = Mix(state ^ key)
	}
	return Stream(state)
}

// Mix is the SplitMix64 hash, a bijection that scatters neighbouring values.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Uint64 returns 64 random bits.
func (s *Stream) Uint64() uint64 {
	*s += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*s), uint64(*s)^0xe7037ed1a0b428db)
	return high ^ low
}

// Below returns a value in [0, n).
func (s *Stream) Below(n uint32) uint32 {
	value, _ := Split(s.Uint64(), n)
	return value
}

// Float32 returns a value in [0, 1).
func (s *Stream) Float32() float32 { return float32(s.Uint64()>>40) * (1.0 / (1 << 24)) }

// Split turns 64 random bits into a value in [0, n) and the bits that are left over.
func Split(random uint64, n uint32) (value, rest uint32) {
	high, low := bits.Mul64(random, uint64(n))
	return uint32(high), uint32(low >> 32)
}
