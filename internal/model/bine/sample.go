package bine

import (
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

// A batch has three sections: the users' walks, the items' walks and the edges.
//
//	          Nodes                                   Shape                     Values
//	walks     the tokens, then each tile's negatives  the count, then each end
//	edges     (user, item) pairs, then the same                                 each weight
//
// A tile is kernel.TileCentres consecutive tokens or edges.

func tiles(centres int) int { return (centres + kernel.TileCentres - 1) / kernel.TileCentres }

// sharedNegatives is how many rows a tile's centres share: twice what each would draw alone,
// rounded up to what the kernel would pad them to.
func sharedNegatives(negatives int) int { return kernel.TileCentres * tiles(2*negatives) }

func (c *corpus) sample(nodes []uint32, batch *model.Batch) {
	for side := range sides {
		c.sampleWalks(side, nodes, batch)
	}
	c.sampleEdges(nodes, batch)
}

func (c *corpus) sampleWalks(side int, nodes []uint32, batch *model.Batch) {
	first, header := len(batch.Nodes), len(batch.Shape)
	batch.Shape = append(batch.Shape, 0)
	if c.factors.walks[side] == 0 {
		return
	}
	for _, start := range nodes {
		if c.side(start) != side {
			continue
		}
		for range int(c.walks[start] + batch.Random.Float32()) {
			// A walk that stops at once has no pair to learn from.
			if length := c.walkLength(&batch.Random); length > 1 {
				batch.Nodes = append(batch.Nodes, make([]uint32, length)...)
				batch.Nodes[len(batch.Nodes)-length] = start
				batch.Shape = append(batch.Shape, uint32(len(batch.Nodes)-first))
				batch.Shape[header]++
			}
		}
	}
	c.walk(batch.Nodes[first:], batch.Shape[header+1:], &batch.Random)
	c.drawNegatives(side, c.frequencies[side], tiles(len(batch.Nodes)-first)*sharedNegatives(c.walkNegatives), batch)
}

func (c *corpus) walkLength(random *rng.Stream) int {
	length := 1
	for length < c.maxLength && random.Float32() >= c.stop {
		length++
	}
	return length
}

// walk fills in the walks that end at ends, whose first tokens are set. When one is done, the
// next takes over its lane.
func (c *corpus) walk(tokens, ends []uint32, random *rng.Stream) {
	var nodes [interleaved]uint32
	var left [interleaved]span
	lanes, begin := 0, 0
	for lanes > 0 || len(ends) > 0 {
		for ; lanes < interleaved && len(ends) > 0; lanes++ {
			nodes[lanes], left[lanes] = tokens[begin], span{begin + 1, int(ends[0])}
			begin, ends = int(ends[0]), ends[1:]
		}
		c.steps.advance(nodes[:lanes], random)
		going := 0
		for lane, rest := range left[:lanes] {
			tokens[rest.low] = nodes[lane]
			nodes[going], left[going] = nodes[lane], span{rest.low + 1, rest.high}
			if rest.low+1 < rest.high {
				going++
			}
		}
		lanes = going
	}
}

// sampleEdges takes every edge of the users among nodes once, in random order.
func (c *corpus) sampleEdges(nodes []uint32, batch *model.Batch) {
	first := len(batch.Nodes)
	for _, user := range nodes {
		if c.side(user) != users {
			continue
		}
		neighbours, weights := c.edgesOf(user)
		for i, item := range neighbours {
			batch.Nodes, batch.Values = append(batch.Nodes, user, item), append(batch.Values, weights[i])
			pairs, last := batch.Nodes[first:], len(batch.Values)-1
			other := int(batch.Random.Below(uint32(last + 1)))
			pairs[2*last], pairs[2*other] = pairs[2*other], user
			pairs[2*last+1], pairs[2*other+1] = pairs[2*other+1], item
			batch.Values[last], batch.Values[other] = batch.Values[other], weights[i]
		}
	}
	c.drawNegatives(items, nil, tiles(len(batch.Values))*sharedNegatives(c.edgeNegatives), batch)
}

// drawNegatives appends nodes of a side, drawn by table, or evenly if it is nil.
func (c *corpus) drawNegatives(side int, table rng.Alias, count int, batch *model.Batch) {
	first := len(batch.Nodes)
	batch.Nodes = slices.Grow(batch.Nodes, count)[:first+count]
	members, drawn, random := c.members[side], batch.Nodes[first:], batch.Random
	for i := range drawn {
		if table == nil {
			drawn[i] = random.Below(uint32(len(members)))
		} else {
			drawn[i] = table.Pick(random.Uint64())
		}
	}
	batch.Random = random
	for i, index := range drawn {
		drawn[i] = members[index]
	}
}
