package skipgram

import (
	"github.com/hetvec/hetvec/internal/model/sgns"
	"github.com/hetvec/hetvec/internal/rng"
)

// narrowestSplit is the least window whose halves need fewer rows than the whole.
const narrowestSplit = 5

// window weighs a context at distance d by (size-d+1)/size, the expectation of word2vec's
// randomly shrunk window. A tile in a long walk trains only the near or the far half, chosen by
// its share of the weight and scaled up to all of it. That spares a quarter of the products,
// and leaves the expected gradient as it was.
type window struct {
	whole, near, far *band
	// longWalk is the least length that has room for the halves.
	longWalk int
	// A tile is near if phase is below nearShare. Both are fractions of 2^32.
	phase, nearShare uint32
}

// band is the contexts at some range of distances from a tile's centres.
type band struct {
	// runs are the contexts' positions, from the first centre. weights has a Pair for each.
	runs    []span
	weights []sgns.Pair
	reach   int
	// sum is the weight of a centre's contexts.
	sum float32
	// last is the latest tile with these very weights, and lastAt its first centre.
	last   sgns.Queued
	lastAt int
}

func newWindow(size int) window {
	whole, _ := newBand(size, 1, size)
	if size < narrowestSplit {
		return window{whole: whole, near: whole, far: whole}
	}
	near, share := newBand(size, 1, size/2)
	far, _ := newBand(size, size/2+1, size)
	return window{whole: whole, near: near, far: far, longWalk: 2*size + centres, nearShare: uint32(share * (1 << 32))}
}

// newBand also returns the share of the window's weight that its distances have.
func newBand(size, from, to int) (b *band, share float64) {
	share = float64((to-from+1)*(2*size+2-from-to)) / float64(size*(size+1))
	b = &band{reach: to, sum: float32(size + 1)}
	for position := -to; position < centres+to; position++ {
		var weights sgns.Pair
		for i := range centres {
			if distance := max(position-i, i-position); from <= distance && distance <= to {
				weights[i] = float32(float64(size-distance+1) / float64(size) / share)
			}
		}
		if weights == (sgns.Pair{}) {
			continue
		}
		if len(b.runs) == 0 || b.runs[len(b.runs)-1].end != position {
			b.runs = append(b.runs, span{position, position})
		}
		b.runs[len(b.runs)-1].end++
		b.weights = append(b.weights, weights)
	}
	return b, share
}

func (w *window) shuffle(random *rng.Stream) { w.phase = uint32(random.Uint64()) }

// next chooses a tile's band. Steps of the golden ratio mix the halves more evenly than draws.
func (w *window) next(walk span) *band {
	w.phase += 0x9e3779b9
	switch {
	case walk.end-walk.begin < w.longWalk:
		return w.whole
	case w.phase < w.nearShare:
		return w.near
	}
	return w.far
}
