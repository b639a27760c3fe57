package graph

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"runtime/debug"

	"github.com/hetvec/hetvec/internal/alloc"
)

// idIndex numbers the ids of one type in order of first appearance. A Go map would cost a
// string and several cache misses for each id. Here a short id lies in its slot, so that
// a look-up is one miss, and the misses of a batch overlap.
type idIndex struct {
	ids   Strings
	slots []slot
	// The seeds keep crafted ids from colliding. Numbering does not depend on them.
	textSeed maphash.Seed
	slotSeed uint64
	// touched keeps the compiler from dropping the loads that warm the cache.
	touched uint32
}

// slot holds a key in halves, so as to take 12 bytes. A number of 0 marks it as free.
type slot struct{ low, high, numberPlusOne uint32 }

func (s slot) key() uint64 { return uint64(s.high)<<32 | uint64(s.low) }

// hashedKey marks a key that is the hash of its id and not the id itself.
const hashedKey = 1 << 63

func newIDIndex() *idIndex {
	return &idIndex{slots: make([]slot, 16), textSeed: maphash.MakeSeed(), slotSeed: rand.Uint64()}
}

func (x *idIndex) key(id []byte) uint64 {
	if len(id) > 7 {
		return maphash.Bytes(x.textSeed, id) | hashedKey
	}
	var packed uint64
	if cap(id) >= 8 {
		packed = binary.LittleEndian.Uint64(id[:8]) & (1<<(8*len(id)) - 1)
	} else {
		for i, c := range id {
			packed |= uint64(c) << (8 * i)
		}
	}
	return packed | uint64(len(id))<<56
}

// home grows with the hash, so that moving to a larger table writes it in order.
func (x *idIndex) home(key uint64) int {
	high, low := bits.Mul64(key^x.slotSeed, 0x9e3779b97f4a7c15)
	home, _ := bits.Mul64((high^low)*0xd6e8feb86659fd93, uint64(len(x.slots)))
	return int(home)
}

// find returns the slot that holds id, or the free one where it belongs.
func (x *idIndex) find(id []byte, key uint64) *slot {
	for i := x.home(key); ; i++ {
		if i == len(x.slots) {
			i = 0
		}
		s := &x.slots[i]
		if s.numberPlusOne == 0 ||
			s.key() == key && (key < hashedKey || bytes.Equal(x.ids.At(int(s.numberPlusOne-1)), id)) {
			return s
		}
	}
}

// reserve makes room for more ids.
func (x *idIndex) reserve(more int) {
	if need := x.ids.Len() + more; 4*need > 3*len(x.slots) {
		x.grow(2 * need)
		if need > largeGraphNodes {
			debug.FreeOSMemory()
		}
	}
}

func (x *idIndex) grow(capacity int) {
	// append would grow the ids by only a quarter at a time.
	idBytes := len(x.ids.Bytes)/max(x.ids.Len(), 1) + 2
	x.ids.Bytes = append(alloc.Slice[byte](0, capacity*idBytes), x.ids.Bytes...)
	x.ids.Ends = append(alloc.Slice[uint64](0, capacity), x.ids.Ends...)

	old, size := x.slots, capacity*4/3
	x.slots = alloc.Slice[slot](size, size)
	for _, s := range old {
		if s.numberPlusOne == 0 {
			continue
		}
		i := x.home(s.key())
		for x.slots[i].numberPlusOne != 0 {
			if i++; i == len(x.slots) {
				i = 0
			}
		}
		x.slots[i] = s
	}
}

// add needs room to have been reserved.
func (x *idIndex) add(id []byte, key uint64) uint32 {
	s := x.find(id, key)
	if s.numberPlusOne == 0 {
		x.ids.Append(id)
		*s = slot{uint32(key), uint32(key >> 32), uint32(x.ids.Len())}
	}
	return s.numberPlusOne - 1
}

func (x *idIndex) addAll(ids Strings, numbers []uint32) []uint32 {
	var keys [128]uint64
	var homes [len(keys)]int
	for first := 0; first < ids.Len(); first += len(keys) {
		count := min(len(keys), ids.Len()-first)
		x.reserve(count)
		for i := range count {
			keys[i] = x.key(ids.At(first + i))
			homes[i] = x.home(keys[i])
		}
		var touched uint32
		for _, home := range homes[:count] {
			touched += x.slots[home].low + x.slots[min(home+2, len(x.slots)-1)].numberPlusOne
		}
		x.touched = touched
		for i, key := range keys[:count] {
			numbers = append(numbers, x.add(ids.At(first+i), key))
		}
	}
	return numbers
}
