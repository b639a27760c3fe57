package bine

import (
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/sgns"
)

// trainer is one thread's state. It turns a batch into tiles.
type trainer struct {
	*corpus
	block                *model.Block
	walkQueue, edgeQueue *sgns.Queue

	rate  float32
	stats model.Stats
}

func newTrainer(c *corpus, block *model.Block) *trainer {
	return &trainer{
		corpus: c, block: block,
		walkQueue: sgns.NewQueue(block, model.Embedding, model.Context),
		edgeQueue: sgns.NewQueue(block, model.Embedding, model.Embedding),
	}
}

func (t *trainer) train(batch *model.Batch, rate float32) model.Stats {
	t.rate, t.stats = rate, model.Stats{}
	rows, shape := batch.Nodes, batch.Shape
	for side := range sides {
		ends := shape[1:][:shape[0]]
		rows, shape = t.trainWalks(rows, ends, t.factors.walks[side]), shape[1+len(ends):]
	}
	t.trainEdges(rows, batch.Values)
	return t.stats
}

func (t *trainer) flush(queue *sgns.Queue) {
	queue.AddMass(t.rate)
	t.stats.Loss += queue.Train(t.rate)
}

// span is the tokens [low, high).
type span struct{ low, high int }

// trainWalks trains the section at the start of rows, and returns what follows it. Walks are
// short, so a tile may hold the end of one and the start of the next.
func (t *trainer) trainWalks(rows, ends []uint32, factor float32) []uint32 {
	if len(ends) == 0 {
		return rows
	}
	tokens, rest := rows[:ends[len(ends)-1]], rows[ends[len(ends)-1]:]
	shared, walk := sharedNegatives(t.walkNegatives), span{}
	for first := 0; first < len(tokens); first += kernel.TileCentres {
		var windows [kernel.TileCentres]span
		count := min(kernel.TileCentres, len(tokens)-first)
		for i := range count {
			if first+i == walk.high {
				walk, ends = span{walk.high, int(ends[0])}, ends[1:]
			}
			windows[i] = span{max(walk.low, first+i-t.window), min(walk.high, first+i+t.window+1)}
		}
		t.addWalkTile(tokens, first, windows[:count], rest[:shared], factor)
		if rest = rest[shared:]; t.walkQueue.Full() {
			t.flush(t.walkQueue)
		}
	}
	t.flush(t.walkQueue)
	t.stats.Tokens += int64(len(tokens))
	return rest
}

func (t *trainer) addWalkTile(tokens []uint32, first int, windows []span, negatives []uint32, factor float32) {
	var centres [kernel.TileCentres]uint32
	for i := range centres {
		centres[i] = tokens[min(first+i, len(tokens)-1)]
	}
	low, high := windows[0].low, windows[len(windows)-1].high
	targets, weights := t.walkQueue.Add(centres, len(negatives)+high-low)
	copy(targets[copy(targets, negatives):], tokens[low:high])
	for i, window := range windows {
		var total float32
		for at := window.low; at < window.high; at++ {
			if tokens[at] != centres[i] {
				weights[len(negatives)+at-low][i] = factor
				total += factor
			}
		}
		t.stats.Terms += float64(total)
		t.weighNegatives(centres[i], i, negatives, weights, total*float32(t.walkNegatives))
	}
}

// weighNegatives spreads total over those negatives that are unlike the centre in a column of weights.
func (t *trainer) weighNegatives(centre uint32, column int, negatives []uint32, weights []sgns.Pair, total float32) {
	var unlike float32
	for j, negative := range negatives {
		if negative != centre && (t.buckets == nil || !t.buckets[t.block.Node(centre)].shares(&t.buckets[t.block.Node(negative)])) {
			weights[j][column] = 1
			unlike++
		}
	}
	each := -total / max(unlike, 1)
	for j := range negatives {
		weights[j][column] *= each
	}
}

func (t *trainer) trainEdges(rows []uint32, values []float32) {
	// The ends of this many edges are still in the cache when it comes to shrinking them.
	const run = 32 * kernel.TileCentres
	pairs, rest := rows[:2*len(values)], rows[2*len(values):]
	shared := sharedNegatives(t.edgeNegatives)
	for low := 0; low < len(values); low += run {
		high := min(low+run, len(values))
		for first := low; first < high; first += kernel.TileCentres {
			t.addEdgeTile(pairs[2*first:], values[first:min(first+kernel.TileCentres, high)], rest[:shared])
			rest = rest[shared:]
		}
		t.flush(t.edgeQueue)
		t.shrinkEnds(pairs[2*low : 2*high])
	}
	t.stats.Tokens += int64(len(values))
}

// shrinkEnds steps down the penalty shrink/2 · (1 + degree/100) · |x|², of which each edge of a
// node carries an equal share. The 1 holds back rare nodes, and the rest busy ones.
func (t *trainer) shrinkEnds(rows []uint32) {
	if t.shrink == 0 {
		return
	}
	for _, row := range rows {
		share := 1/float32(t.degree(t.block.Node(row))) + 0.01
		kernel.Scale(t.block.Vectors[model.Embedding].Row(int(row)), 1/(1+t.rate*t.shrink*share))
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
		weight := t.edges * value
		targets[len(negatives)+i], weights[len(negatives)+i][i] = pairs[2*i+1], weight
		against[i] = -weight * float32(t.edgeNegatives) / float32(max(len(negatives), 1))
		t.stats.Terms += float64(weight)
	}
	for j := range negatives {
		weights[j] = against
	}
}
