package bine

import (
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/sgns"
)

// trainer is one thread's state. It turns a batch into tiles.
type trainer struct {
	*corpus
	block                *model.Block
	walkQueue, edgeQueue *sgns.Queue
	// maxRate caps what a cluster adds to the rate, and what a heavy edge adds to its step.
	maxRate float32

	rate  float32
	stats model.Stats
	// hashed runs beside the rows of the walks in hand. It is empty without LSH.
	hashed []buckets
}

func newTrainer(c *corpus, block *model.Block, maxRate float32) *trainer {
	return &trainer{
		corpus: c, block: block, maxRate: maxRate,
		walkQueue: sgns.NewQueue(block, model.Embedding, model.Context),
		edgeQueue: sgns.NewQueue(block, model.Embedding, model.Embedding),
	}
}

func (t *trainer) train(batch *model.Batch, rate float32) model.Stats {
	t.rate, t.stats = min(rate, t.maxRate), model.Stats{}
	rows, shape := batch.Nodes, batch.Shape
	for side := range sides {
		ends := shape[1:][:shape[0]]
		rows, shape = t.trainWalks(rows, ends, t.factors.walks[side]), shape[1+len(ends):]
	}
	t.trainEdges(rows, batch.Values)
	return t.stats
}

// massScale allows for the penalty: it keeps vectors short, so a row nears its optimum more
// slowly than in a walk model.
const massScale = 0.5

func (t *trainer) flush(queue *sgns.Queue) {
	queue.AddMass(massScale * t.rate)
	t.stats.Loss += queue.Train(t.rate)
}

// span is the positions [low, high) in a section of a batch.
type span struct{ low, high int }

func (s span) size() int { return s.high - s.low }

// trainWalks trains the section at the start of rows, and returns what follows it. Walks are
// short, so a tile may hold the end of one and the start of the next.
func (t *trainer) trainWalks(rows, ends []uint32, factor float32) []uint32 {
	if len(ends) == 0 {
		return rows
	}
	tokens, shared, walk := int(ends[len(ends)-1]), sharedNegatives(t.walkNegatives), span{}
	rows, rest := rows[:tokens+tiles(tokens)*shared], rows[tokens+tiles(tokens)*shared:]
	t.gatherBuckets(rows)
	for tile := range tiles(tokens) {
		var windows [kernel.TileCentres]span
		centres := span{tile * kernel.TileCentres, min((tile+1)*kernel.TileCentres, tokens)}
		for at := centres.low; at < centres.high; at++ {
			if at == walk.high {
				walk, ends = span{walk.high, int(ends[0])}, ends[1:]
			}
			windows[at-centres.low] = span{max(walk.low, at-t.window), min(walk.high, at+t.window+1)}
		}
		negatives := span{tokens + tile*shared, tokens + (tile+1)*shared}
		if t.addWalkTile(rows, centres, windows[:centres.size()], negatives, factor); t.walkQueue.Full() {
			t.flush(t.walkQueue)
		}
	}
	t.flush(t.walkQueue)
	t.stats.Tokens += int64(tokens)
	return rest
}

// gatherBuckets does in one short loop, whose cache misses overlap, what would stall each tile.
func (t *trainer) gatherBuckets(rows []uint32) {
	if t.buckets == nil {
		return
	}
	t.hashed = slices.Grow(t.hashed[:0], len(rows))[:len(rows)]
	hashed, all, block := t.hashed, t.buckets, t.block
	for i, row := range rows {
		hashed[i] = all[block.Node(row)]
	}
}

func (t *trainer) addWalkTile(rows []uint32, centres span, windows []span, negatives span, factor float32) {
	var centreRows [kernel.TileCentres]uint32
	for i := range centreRows {
		centreRows[i] = rows[min(centres.low+i, centres.high-1)]
	}
	reach := span{windows[0].low, windows[len(windows)-1].high}
	targets, weights := t.walkQueue.Add(centreRows, reach.size()+negatives.size())
	copy(targets[copy(targets, rows[reach.low:reach.high]):], rows[negatives.low:negatives.high])
	for i, window := range windows {
		var total float32
		for at := window.low; at < window.high; at++ {
			if rows[at] != centreRows[i] {
				weights[at-reach.low][i] = factor
				total += factor
			}
		}
		t.stats.Terms += float64(total)
		t.weighNegatives(rows, centres.low+i, negatives, weights[reach.size():], total*float32(t.walkNegatives))
	}
}

// weighNegatives spreads total over the negatives that are unlike the token at centre.
func (t *trainer) weighNegatives(rows []uint32, centre int, negatives span, weights []sgns.Pair, total float32) {
	column, unlike := centre%kernel.TileCentres, 0
	for j := range weights {
		if at := negatives.low + j; rows[at] != rows[centre] && (t.hashed == nil || !t.hashed[centre].shares(&t.hashed[at])) {
			weights[j][column] = 1
			unlike++
		}
	}
	each := -total / float32(max(unlike, 1))
	for j := range weights {
		weights[j][column] *= each
	}
}

// The ends of a run of this many edges are still in the cache when it comes to shrinking them.
const edgeRun = 32 * kernel.TileCentres

func (t *trainer) trainEdges(rows []uint32, values []float32) {
	pairs, rest := rows[:2*len(values)], rows[2*len(values):]
	shared := sharedNegatives(t.edgeNegatives)
	for low := 0; low < len(values); low += edgeRun {
		high := min(low+edgeRun, len(values))
		for first := low; first < high; first += kernel.TileCentres {
			t.addEdgeTile(pairs[2*first:], values[first:min(first+kernel.TileCentres, high)], rest[:shared])
			rest = rest[shared:]
		}
		t.flush(t.edgeQueue)
		t.shrinkEnds(pairs[2*low : 2*high])
	}
	t.stats.Tokens += int64(len(values))
}

// shrinkEnds steps down the penalty shrink/2 · (1 + degree/25) · |x|², of which each edge of a
// node carries an equal share. The 1 holds back rare nodes, and the rest busy ones.
func (t *trainer) shrinkEnds(rows []uint32) {
	if t.shrink == 0 {
		return
	}
	var degrees [2 * edgeRun]int
	for i, row := range rows {
		degrees[i] = t.degree(t.block.Node(row))
	}
	vectors, step := t.block.Vectors[model.Embedding], t.rate*t.shrink
	for i, row := range rows {
		kernel.Scale(vectors.Row(int(row)), 1/(1+step*(1/float32(degrees[i])+1.0/25)))
	}
}

func (t *trainer) addEdgeTile(pairs []uint32, values []float32, negatives []uint32) {
	var centres [kernel.TileCentres]uint32
	for i := range centres {
		centres[i] = pairs[2*min(i, len(values)-1)]
	}
	targets, weights := t.edgeQueue.Add(centres, len(negatives)+len(values))
	copy(targets, negatives)
	var against sgns.Pair
	for i, value := range values {
		weight := t.edges * min(value, t.maxRate/t.rate)
		targets[len(negatives)+i], weights[len(negatives)+i][i] = pairs[2*i+1], weight
		against[i] = -weight * float32(t.edgeNegatives) / float32(max(len(negatives), 1))
		t.stats.Terms += float64(weight)
	}
	for j := range negatives {
		weights[j] = against
	}
}
