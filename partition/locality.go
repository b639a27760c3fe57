package partition

import (
	"cmp"
	"slices"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

// The ways to divide start nodes among workers.
const (
	Hash     = "hash"
	Locality = "locality"
)

// MaxParts is the most parts that the locality partitioner makes.
const MaxParts = 1 << 12

const (
	unplaced = MaxParts
	// streams is how often the nodes are placed. Later streams see where all neighbours went.
	streams = 4
	slack   = 1.05
)

// One start node in strayEvery goes to a random part. Negatives come from a round's own rows, so
// without strays a community would never be pushed away from those on other workers.
const strayEvery = 4

// Plans plans every stage of m. With parts above 1, neighbouring start nodes are kept together
// in that many runs of chunks. Otherwise their order is random, as if by hash.
func Plans(g *graph.Graph, m *model.Model, parts int) []*Plan {
	plans := make([]*Plan, len(m.Stages))
	for i := range plans {
		p := NewPlan(m, i)
		if parts > 1 {
			p.partOf = place(g, p.Stage, parts)
			for j := strayEvery - 1; j < len(p.starts); j += strayEvery {
				p.partOf[p.starts[j]] = uint16(j / strayEvery % parts)
			}
			slices.SortStableFunc(p.starts, func(a, b uint32) int { return cmp.Compare(p.partOf[a], p.partOf[b]) })
			p.cut()
		}
		plans[i] = p
	}
	return plans
}

// place is linear deterministic greedy streaming (Stanton and Kliot, 2012): a node joins the
// part with most of its neighbours, discounted by how full that part is. Start nodes fill a
// part by their work, and the others by their number.
func place(g *graph.Graph, stage *model.Stage, parts int) []uint16 {
	neighbours := neighbourLookup(g)
	order := breadthFirst(g.Nodes(), neighbours)
	weigh := func(node uint32) (kind int, weight float64) {
		if work := stage.Work(node); work > 0 {
			return 0, float64(work)
		}
		return 1, 1
	}
	var total [2]float64
	partOf := make([]uint16, g.Nodes())
	for _, node := range order {
		kind, weight := weigh(node)
		total[kind] += weight
		partOf[node] = unplaced
	}
	var votes ballot
	for range streams {
		var room [2][]float64
		for kind := range room {
			room[kind] = slices.Repeat([]float64{slack * total[kind] / float64(parts)}, parts)
		}
		for _, node := range order {
			kind, weight := weigh(node)
			partOf[node] = votes.choose(neighbours(node), partOf, room[kind])
			room[kind][partOf[node]] -= weight
		}
	}
	return partOf
}

// ballot counts a node's neighbours by part.
type ballot struct {
	votes [MaxParts + 1]uint32
	named []uint16
}

func (b *ballot) choose(neighbours []uint32, partOf []uint16, room []float64) uint16 {
	b.named = b.named[:0]
	for _, neighbour := range neighbours {
		part := partOf[neighbour]
		if b.votes[part]++; b.votes[part] == 1 {
			b.named = append(b.named, part)
		}
	}
	best, bestScore := uint16(0), 0.0
	for _, part := range b.named {
		if part != unplaced && float64(b.votes[part])*room[part] > bestScore {
			best, bestScore = part, float64(b.votes[part])*room[part]
		}
		b.votes[part] = 0
	}
	if bestScore == 0 {
		return uint16(slices.Index(room, slices.Max(room)))
	}
	return best
}

func neighbourLookup(g *graph.Graph) func(node uint32) []uint32 {
	views := make([]graph.Adjacency, len(g.Types))
	for i := range views {
		views[i] = g.Types[i].BothWays()
	}
	return func(node uint32) []uint32 { return views[g.TypeOf(node)].Of(node) }
}

func breadthFirst(nodes int, neighbours func(uint32) []uint32) []uint32 {
	order, seen := make([]uint32, 0, nodes), make([]bool, nodes)
	visit := func(node uint32) {
		if !seen[node] {
			order, seen[node] = append(order, node), true
		}
	}
	next := 0
	for root := range uint32(nodes) {
		for visit(root); next < len(order); next++ {
			for _, neighbour := range neighbours(order[next]) {
				visit(neighbour)
			}
		}
	}
	return order
}

// Home is the range of chunks that one of several workers owns.
func Home(chunks, worker, workers int) (low, high int) {
	return chunks * worker / workers, chunks * (worker + 1) / workers
}

// Quality describes how a plan falls among workers.
type Quality struct {
	// Balance is the largest worker's work over the mean.
	Balance float64 `json:"balance"`
	// EdgeCut is the share of edges whose ends belong to different workers.
	EdgeCut float64 `json:"edge_cut"`
}

// Measure finds the plan's quality for a number of workers. A node that starts no samples
// belongs to the worker of its part, or else to one by hash.
func (p *Plan) Measure(g *graph.Graph, workers int) Quality {
	owner := make([]uint16, g.Nodes())
	if p.partOf != nil {
		parts := int(slices.Max(p.partOf)) + 1
		for node, part := range p.partOf {
			owner[node] = uint16(int(part) * workers / parts)
		}
	} else {
		for node := range owner {
			owner[node] = uint16(rng.Mix(uint64(node)) % uint64(workers))
		}
	}
	var heaviest float64
	for worker := range workers {
		var work float64
		low, high := Home(p.Chunks(), worker, workers)
		for _, node := range p.starts[p.bounds[low]:p.bounds[high]] {
			owner[node] = uint16(worker)
			work += float64(p.Stage.Work(node))
		}
		heaviest = max(heaviest, work)
	}
	var ends, cut int
	neighbours := neighbourLookup(g)
	for node, own := range owner {
		for _, neighbour := range neighbours(uint32(node)) {
			if ends++; owner[neighbour] != own {
				cut++
			}
		}
	}
	return Quality{heaviest * float64(p.Stage.Passes*workers) / max(p.Work, 1), float64(cut) / float64(max(ends, 1))}
}
