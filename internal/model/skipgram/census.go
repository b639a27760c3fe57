package skipgram

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/internal/walk"
)

// censusPasses is a fifth of the job, unless that would count more finely than is useful.
// It is never part of a pass: a walk that stays in a small component is all that sees it.
func (c *corpus) censusPasses() float64 {
	const leastPerNode, mostPerNode, cheapTokens = 32, 512, 1 << 24
	nodes := float64(c.graph.Nodes())
	useful := min(max(cheapTokens, leastPerNode*nodes), mostPerNode*nodes, math.MaxInt32)
	return math.Ceil(min(float64(c.passes)/5, useful/c.passTokens()))
}

// frequencies estimates how often each node occurs in the walks. A node that the census missed
// counts once if its type was seen, as one that is never a negative drifts towards all others.
func (c *corpus) frequencies(threads int) []uint32 {
	counts := c.census(c.filter(), c.censusPasses(), threads)
	for t := range c.graph.Types {
		edges := c.graph.Types[t].All()
		ofType := counts[edges.First:][:edges.Count]
		if !slices.ContainsFunc(ofType, func(count uint32) bool { return count > 0 }) {
			continue
		}
		for i, count := range ofType {
			if count == 0 && edges.Degree(edges.First+uint32(i)) > 0 {
				ofType[i] = 1
			}
		}
	}
	return counts
}

// census counts the nodes in some passes of walks, which need not be a whole number.
func (c *corpus) census(filter walk.Filter, passes float64, threads int) []uint32 {
	const censusStream, chunk = 0x63656e, 256
	nodes := c.graph.Nodes()
	chunks := (nodes + chunk - 1) / chunk
	share, units := float32(passes/math.Ceil(passes)), int(math.Ceil(passes))*chunks

	counts := alloc.Slice[uint32](nodes, nodes)
	var next atomic.Int64
	var counting sync.Mutex
	var group sync.WaitGroup
	for range threads {
		group.Go(func() {
			var batch model.Batch
			var starts []uint32
			for unit := int(next.Add(1) - 1); unit < units; unit = int(next.Add(1) - 1) {
				batch.Reset(rng.New(c.seed, censusStream, uint64(unit)))
				first := unit % chunks * chunk
				starts = starts[:0]
				for node := first; node < min(first+chunk, nodes); node++ {
					if batch.Random.Float32() < share {
						starts = append(starts, uint32(node))
					}
				}
				c.sample(starts, filter, &batch)
				counting.Lock()
				for _, node := range batch.Nodes {
					counts[node]++
				}
				counting.Unlock()
			}
		})
	}
	group.Wait()
	return counts
}
