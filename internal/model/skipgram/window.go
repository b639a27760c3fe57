package skipgram

import (
	"github.com/hetvec/hetvec/internal/model/sgns"
	"github.com/hetvec/hetvec/internal/rng"
)

// narrowestSplit is the least window whose bands need fewer rows than the whole.
const narrowestSplit = 5

// window weighs a context at distance d by (size-d+1)/size, the expectation of word2vec's
// randomly shrunk window. A tile in a long walk leaves out either its outermost contexts or its
// innermost, and gives their weight to the other group. That spares a quarter of the products.
// The chance of keeping a group is its share of that weight, so the expected gradient is the same.
type window struct {
	whole, near, far *band
	// longWalk is the least length in which leaving contexts out pays.
	longWalk int
	// A tile is near if phase is below nearShare. Both are fractions of 2^32.
	phase, nearShare uint32
}

// band is a choice of a tile's contexts.
type band struct {
	// runs are the contexts' positions, from the first centre. weights has a Pair for each.
	runs    []span
	weights []sgns.Pair
	// reach is how far the contexts extend on each side of the centres.
	reach int
	total float64
	// last is the latest tile with these very weights, and lastAt its first centre.
	last   sgns.Queued
	lastAt int
}

func newWindow(size int) window {
	half := size / 2
	scaled := func(inner, middle, outer float64) *band {
		return newBand(size, func(farthest, nearest int) float64 {
			switch {
			case farthest <= half:
				return inner
			case nearest > half:
				return outer
			}
			return middle
		})
	}
	whole := scaled(1, 1, 1)
	if size < narrowestSplit {
		return window{whole: whole, near: whole, far: whole}
	}
	share := scaled(1, 0, 0).total / scaled(1, 0, 1).total
	return window{
		whole: whole, near: scaled(1/share, 1, 0), far: scaled(0, 1, 1/(1-share)),
		longWalk: 2*size + centres, nearShare: uint32(share * (1 << 32)),
	}
}

// newBand scales each context by its distances from the tile's centres. 0 leaves it out.
func newBand(size int, scale func(farthest, nearest int) float64) *band {
	b := new(band)
	for position := -size; position < centres+size; position++ {
		factor := scale(max(position, centres-1-position), max(-position, position-centres+1, 0))
		if factor == 0 {
			continue
		}
		var weights sgns.Pair
		for i := range centres {
			if distance := max(position-i, i-position); 0 < distance && distance <= size {
				weight := factor * float64(size-distance+1) / float64(size)
				weights[i], b.total = float32(weight), b.total+weight
			}
		}
		if len(b.runs) == 0 || b.runs[len(b.runs)-1].end != position {
			b.runs = append(b.runs, span{position, position})
		}
		b.runs[len(b.runs)-1].end++
		b.weights, b.reach = append(b.weights, weights), max(b.reach, -position)
	}
	return b
}

func (w *window) shuffle(random *rng.Stream) { w.phase = uint32(random.Uint64()) }

// next chooses a tile's band. Steps of the golden ratio mix the two more evenly than draws.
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
