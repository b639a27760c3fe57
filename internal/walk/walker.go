package walk

import (
	"slices"
	"sync"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

// interleaved walks advance together, so that their cache misses overlap.
const interleaved = 128

// Walker samples walks of one kind. It is safe for concurrent use.
type Walker struct {
	graph  *graph.Graph
	length int
	// A guided walker cycles through steps. Otherwise steps has an entry for each node type.
	steps  []*Step
	guided bool
}

// Guided returns a walker for each metapath. They share the tables of equal steps.
func Guided(g *graph.Graph, paths []Metapath, length int) []*Walker {
	prepared := map[graph.Adjacency]*Step{}
	walkers := make([]*Walker, len(paths))
	for i, path := range paths {
		walkers[i] = &Walker{graph: g, length: length, guided: true}
		for _, view := range path.Steps {
			if prepared[view] == nil {
				prepared[view] = NewStep(view)
			}
			walkers[i].steps = append(walkers[i].steps, prepared[view])
		}
	}
	return walkers
}

// Unguided returns a walker that ignores types.
func Unguided(g *graph.Graph, length int) *Walker {
	walker := &Walker{graph: g, length: length}
	for t := range g.Types {
		walker.steps = append(walker.steps, NewStep(g.Types[t].All()))
	}
	return walker
}

// Starts reports whether a walk from node can take its first step.
func (w *Walker) Starts(node uint32) bool {
	step := w.steps[0]
	if !w.guided {
		step = w.steps[w.graph.TypeOf(node)]
	}
	return node-step.First < step.Count && step.Degree(node) > 0
}

type scratch struct {
	walks []uint32
	// lengths is indexed by walk; the others by position among the walks still going.
	lengths, going, at [interleaved]uint32
	// byType groups the walks of an unguided step, as indexes of going and at.
	byType [][]uint8
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Sample walks from each of nodes that Starts. It appends the nodes that keep lets stay (all,
// if keep is nil) to batch.Nodes and their number to batch.Shape. A walk ends at a dead end,
// and is dropped unless two nodes remain.
func (w *Walker) Sample(nodes []uint32, keep Filter, batch *model.Batch) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.walks = slices.Grow(s.walks[:0], interleaved*w.length)[:interleaved*w.length]
	for len(nodes) > 0 {
		count := 0
		for ; len(nodes) > 0 && count < interleaved; nodes = nodes[1:] {
			if w.Starts(nodes[0]) {
				s.at[count] = nodes[0]
				count++
			}
		}
		w.advance(s, count, &batch.Random)
		for i, length := range s.lengths[:count] {
			walk := s.walks[i*w.length:][:length]
			if keep != nil {
				walk = keep.apply(walk, &batch.Random)
			}
			if walk = cutRepeats(walk); len(walk) > 1 {
				batch.Nodes, batch.Shape = append(batch.Nodes, walk...), append(batch.Shape, uint32(len(walk)))
			}
		}
	}
}

// cutRepeats shortens, in place, the runs of one node that self-loops or a Filter leave in a walk.
// They say nothing new, and their summed steps on one row diverge.
func cutRepeats(walk []uint32) []uint32 {
	const longestRun = 3
	kept, run, previous := 0, 0, uint32(deadEnd)
	for _, node := range walk {
		if run++; node != previous {
			run = 1
		}
		walk[kept], previous = node, node
		if run <= longestRun {
			kept++
		}
	}
	return walk[:kept]
}

// advance runs the first count walks from s.at to their ends.
func (w *Walker) advance(s *scratch, count int, random *rng.Stream) {
	walks, length := s.walks, w.length
	for i := range count {
		s.going[i], s.lengths[i], walks[i*length] = uint32(i), uint32(length), s.at[i]
	}
	for position := 1; position < length && count > 0; position++ {
		var stuck bool
		if w.guided {
			stuck = w.steps[(position-1)%len(w.steps)].advance(s.at[:count], random)
		} else {
			stuck = w.advanceByType(s, count, random)
		}
		if stuck {
			count = s.retire(count, position)
		}
		going, column := s.going[:count], walks[position:]
		for i, node := range s.at[:count] {
			column[int(going[i])*length] = node
		}
	}
}

func (w *Walker) advanceByType(s *scratch, count int, random *rng.Stream) (stuck bool) {
	s.byType = slices.Grow(s.byType[:0], len(w.steps))[:len(w.steps)]
	for i, node := range s.at[:count] {
		t := w.graph.TypeOf(node)
		s.byType[t] = append(s.byType[t], uint8(i))
	}
	var nodes [interleaved]uint32
	for t, members := range s.byType {
		if len(members) == 0 {
			continue
		}
		for k, i := range members {
			nodes[k] = s.at[i]
		}
		stuck = w.steps[t].advance(nodes[:len(members)], random) || stuck
		for k, i := range members {
			s.at[i] = nodes[k]
		}
		s.byType[t] = members[:0]
	}
	return stuck
}

// retire ends, at the given length, the walks that met a dead end, and counts the rest.
func (s *scratch) retire(count, length int) (left int) {
	for i, node := range s.at[:count] {
		if node == deadEnd {
			s.lengths[s.going[i]] = uint32(length)
			continue
		}
		s.going[left], s.at[left] = s.going[i], node
		left++
	}
	return left
}

// Filter gives each node's chance of staying in a walk.
type Filter []float32

func (f Filter) apply(walk []uint32, random *rng.Stream) []uint32 {
	kept := 0
	for _, node := range walk {
		walk[kept] = node
		if random.Float32() < f[node] {
			kept++
		}
	}
	return walk[:kept]
}
