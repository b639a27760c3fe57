package walk

import (
	"slices"
	"sync"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

// interleaved walks advance together, so that their cache misses overlap.
const interleaved = 64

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
	lengths, going, at, begin, end [interleaved]uint32
	step                           [interleaved]*Step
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
			if len(walk) > 1 {
				batch.Nodes, batch.Shape = append(batch.Nodes, walk...), append(batch.Shape, uint32(len(walk)))
			}
		}
	}
}

// advance splits a step into three loops, each of independent loads.
func (w *Walker) advance(s *scratch, count int, stream *rng.Stream) {
	random := *stream
	for i := range count {
		s.going[i], s.lengths[i], s.walks[i*w.length] = uint32(i), uint32(w.length), s.at[i]
	}
	for position := 1; position < w.length && count > 0; position++ {
		step := w.steps[(position-1)%len(w.steps)]
		for i, node := range s.at[:count] {
			if !w.guided {
				step = w.steps[w.graph.TypeOf(node)]
			}
			s.step[i] = step
			s.begin[i], s.end[i] = step.Span(node)
		}
		alive := 0
		for i := range count {
			if s.begin[i] == s.end[i] {
				s.lengths[s.going[i]] = uint32(position)
				continue
			}
			s.going[alive], s.step[alive], s.begin[alive] = s.going[i], s.step[i], s.step[i].edge(s.begin[i], s.end[i], random.Uint64())
			alive++
		}
		count = alive
		for i, edge := range s.begin[:count] {
			node := s.step[i].Neighbours[edge]
			s.at[i], s.walks[int(s.going[i])*w.length+position] = node, node
		}
	}
	*stream = random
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
