package graph

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
)

// deriveLinks fills each type's Links from the relations.
func (g *Graph) deriveLinks() {
	for i, r := range g.Relations {
		from, to := &g.Types[r.From], &g.Types[r.To]
		from.Links = append(from.Links, Link{Relation: i, To: r.To})
		if r.Directed || r.From != r.To {
			to.Links = append(to.Links, Link{Relation: i, To: r.From, Backward: r.Directed})
		}
	}
	rank := func(l Link) int {
		if l.Backward {
			return l.To + len(g.Types)
		}
		return l.To
	}
	for t := range g.Types {
		slices.SortStableFunc(g.Types[t].Links, func(a, b Link) int { return cmp.Compare(rank(a), rank(b)) })
	}
}

// ends says which ends of its relation's edges own a link of type t: 0 is From and 1 is To.
func (g *Graph) ends(t int, link Link) []int {
	switch r := &g.Relations[link.Relation]; {
	case r.From == r.To && !r.Directed:
		return []int{0, 1}
	case link.Backward || r.From != t:
		return []int{1}
	default:
		return []int{0}
	}
}

func (g *Graph) hasWeights(t *Type) bool {
	return slices.ContainsFunc(t.Links, func(l Link) bool { return g.Relations[l.Relation].Weighted })
}

// connect turns edge lists into each type's neighbours by a counting sort.
func (g *Graph) connect(edges []edgeList) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for t := range g.Types {
		group.Go(func() error {
			if err := g.allocate(t, edges); err != nil {
				return err
			}
			g.scatter(t, edges)
			return g.mergeRepeats(t)
		})
	}
	return group.Wait()
}

// allocate sizes a type's arrays, and leaves in Offsets[i+1] where run i begins.
func (g *Graph) allocate(index int, edges []edgeList) error {
	t := &g.Types[index]
	runs, entries := int64(t.Count)*int64(len(t.Links)), int64(0)
	for _, link := range t.Links {
		entries += int64(len(edges[link.Relation])) * chunkEdges * int64(len(g.ends(index, link)))
	}
	if runs > math.MaxInt32 || entries > math.MaxUint32 {
		return fault.BadInput("node type %s is too large: its nodes times its relations must stay below 2^31, and its edge ends below 2^32", t.Name)
	}
	t.Offsets = alloc.Slice[uint32](int(runs+1), int(runs+1))
	for l, link := range t.Links {
		counts, stride := t.Offsets[min(l+1, int(runs)):], len(t.Links)
		for pass, end := range g.ends(index, link) {
			for _, chunk := range edges[link.Relation] {
				for _, e := range chunk.edges {
					if pass == 0 || e[0] != e[1] {
						counts[int(e[end&1])*stride]++
					}
				}
			}
		}
	}
	var total uint32
	for i, count := range t.Offsets {
		t.Offsets[i] = total
		total += count
	}
	t.Neighbours = alloc.Slice[uint32](int(total), int(total))
	if g.hasWeights(t) {
		t.Weights = alloc.Slice[float32](int(total), int(total))
	}
	return nil
}

// scatter writes the neighbours, which moves each offset from the start of a run to its end.
func (g *Graph) scatter(index int, edges []edgeList) {
	t := &g.Types[index]
	offsets, neighbours, weights, stride := t.Offsets, t.Neighbours, t.Weights, len(t.Links)
	// Finding a group's places before writing to any lets the cache misses overlap.
	var places [256]uint32
	for l, link := range t.Links {
		first := g.Types[link.To].First
		for pass, end := range g.ends(index, link) {
			for _, chunk := range edges[link.Relation] {
				for start := 0; start < len(chunk.edges); start += len(places) {
					group := chunk.edges[start:min(start+len(places), len(chunk.edges))]
					for i := range group {
						next := &offsets[int(group[i][end&1])*stride+l+1]
						if pass == 0 || group[i][0] != group[i][1] {
							places[i] = *next
							*next++
						} else {
							places[i] = math.MaxUint32 // the first pass placed this self-loop
						}
					}
					for i, place := range places[:len(group)] {
						if place == math.MaxUint32 {
							continue
						}
						neighbours[place] = first + group[i][^end&1]
						if weights != nil {
							weights[place] = chunk.weight(start + i)
						}
					}
				}
			}
		}
	}
}

func (c *edgeChunk) weight(i int) float32 {
	if i < len(c.weights) {
		return c.weights[i]
	}
	return 1
}

// mergeRepeats sorts each run, closes up its repeats and counts the edges that remain.
func (g *Graph) mergeRepeats(index int) error {
	t := &g.Types[index]
	var begin, kept uint32
	var scratch []uint64
	counts := make([]int64, len(t.Links))
	for i := range t.Count {
		for l, link := range t.Links {
			offset := &t.Offsets[int(i)*len(t.Links)+l+1]
			before, r := kept, &g.Relations[link.Relation]
			if r.Weighted {
				scratch = slices.Grow(scratch[:0], int(*offset-begin))
				var ok bool
				if kept, ok = t.addRepeats(begin, *offset, kept, scratch); !ok {
					return fault.BadInput("relation %s: a weight at %s:%s is negative or not a number, or its repeats add up past %.2g",
						r.Name, t.Name, t.IDs.At(int(i)), math.MaxFloat32)
				}
			} else {
				kept = t.dropRepeats(begin, *offset, kept)
			}
			begin, *offset = *offset, kept
			counts[l] += int64(r.owned(t.First+i, t.Neighbours[before:kept]))
		}
	}
	t.Neighbours = trim(t.Neighbours, int(kept))
	if t.Weights != nil {
		t.Weights = trim(t.Weights, int(kept))
	}
	for l, link := range t.Links {
		if g.ends(index, link)[0] == 0 {
			g.Relations[link.Relation].Edges = counts[l]
		}
	}
	return nil
}

// owned counts the edges in a run of node's, leaving to the lower node those that one link holds twice.
func (r *Relation) owned(node uint32, run []uint32) int {
	if r.Directed || r.From != r.To {
		return len(run)
	}
	lower, _ := slices.BinarySearch(run, node)
	return len(run) - lower
}

// dropRepeats moves the distinct neighbours of [begin, end) down to kept, and returns their new end.
func (t *Type) dropRepeats(begin, end, kept uint32) uint32 {
	run := t.Neighbours[begin:end]
	if len(run) > 1 {
		slices.Sort(run)
	}
	previous := uint32(math.MaxUint32)
	for _, neighbour := range run {
		if neighbour == previous {
			continue
		}
		t.Neighbours[kept], previous = neighbour, neighbour
		if t.Weights != nil {
			t.Weights[kept] = 1
		}
		kept++
	}
	return kept
}

// addRepeats is dropRepeats with weights. They are added in ascending order, so that both
// ends of an edge reach the same sum.
func (t *Type) addRepeats(begin, end, kept uint32, pairs []uint64) (uint32, bool) {
	for i := begin; i < end; i++ {
		pairs = append(pairs, uint64(t.Neighbours[i])<<32|uint64(math.Float32bits(t.Weights[i])))
	}
	slices.Sort(pairs)
	var sum float64
	for i, pair := range pairs {
		sum += float64(math.Float32frombits(uint32(pair)))
		if i+1 < len(pairs) && pairs[i+1]>>32 == pair>>32 {
			continue
		}
		if !(sum <= math.MaxFloat32) {
			return 0, false
		}
		t.Neighbours[kept], t.Weights[kept] = uint32(pair>>32), float32(sum)
		kept, sum = kept+1, 0
	}
	return kept, true
}

// trim shortens values, copying them if that frees much.
func trim[T any](values []T, length int) []T {
	if length < len(values)-len(values)/16 {
		return slices.Clone(values[:length])
	}
	return values[:length]
}
