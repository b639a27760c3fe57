package nshe

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/rng"
)

// topology is the graph as NSHE reads it: every edge runs both ways, and every node has a
// loop as heavy as its mean edge, so that the unit of the weights does not matter.
type topology struct {
	*graph.Graph
	// damping is each node's entry of D^-1/2, or 0 if the node has no edge.
	damping []float32
	// linked counts the nodes that have an edge, and edgeWeight sums the edges.
	linked     int
	edgeWeight float64
	// noise draws a node of each type, and noiseType a type, in proportion to degree^0.75.
	noise     []rng.Alias
	noiseType rng.Alias
}

func newTopology(g *graph.Graph) *topology {
	t := &topology{Graph: g, damping: make([]float32, g.Nodes()), noise: make([]rng.Alias, len(g.Types))}
	typeShares := make([]float32, len(g.Types))
	for kind := range g.Types {
		shares, total := make([]float32, g.Types[kind].Count), 0.0
		for i := range shares {
			node := g.Types[kind].First + uint32(i)
			edges := t.edges(node)
			if len(edges.to) == 0 {
				continue
			}
			degree, weight := float64(len(edges.to)), edges.totalWeight()
			t.linked++
			t.edgeWeight += weight / 2
			t.damping[node] = float32(1 / math.Sqrt(weight*(degree+1)/degree))
			shares[i] = float32(math.Sqrt(degree * math.Sqrt(degree)))
			total += float64(shares[i])
		}
		if typeShares[kind] = float32(total); total > 0 {
			t.noise[kind] = rng.NewAlias(shares)
		}
	}
	if t.linked > 0 {
		t.noiseType = rng.NewAlias(typeShares)
	}
	return t
}

// bothWays returns a view of the graph in which an unguided walk also goes against directed
// edges. Along them alone, most walks would end within a few steps.
func (t *topology) bothWays() *graph.Graph {
	view := &graph.Graph{Types: slices.Clone(t.Types), Relations: t.Relations}
	for kind := range view.Types {
		links := slices.Clone(t.Types[kind].Links)
		for i := range links {
			links[i].Backward = false
		}
		view.Types[kind].Links = links
	}
	return view
}

// edgeList is one node's edges. weights is nil if all are 1.
type edgeList struct {
	to      []uint32
	weights []float32
}

func (e edgeList) weight(i int) float32 {
	if e.weights == nil {
		return 1
	}
	return e.weights[i]
}

func (e edgeList) totalWeight() float64 {
	if e.weights == nil {
		return float64(len(e.to))
	}
	total := 0.0
	for _, weight := range e.weights {
		total += float64(weight)
	}
	return total
}

func (t *topology) edges(node uint32) edgeList {
	kind := &t.Types[t.TypeOf(node)]
	if len(kind.Links) == 0 {
		return edgeList{}
	}
	begin, end := kind.BothWays().Span(node)
	if kind.Weights == nil {
		return edgeList{to: kind.Neighbours[begin:end]}
	}
	return edgeList{kind.Neighbours[begin:end], kind.Weights[begin:end]}
}

func (t *topology) degree(node uint32) int { return len(t.edges(node).to) }

// loopShare is node's diagonal entry of the propagation matrix D^-1/2 (A + I) D^-1/2.
func (e edgeList) loopShare() float32 { return 1 / float32(len(e.to)+1) }

// share is the propagation matrix's entry for edge i of node.
func (t *topology) share(node uint32, edges edgeList, i int) float32 {
	return t.damping[node] * edges.weight(i) * t.damping[edges.to[i]]
}

// byLink returns the neighbours of node, which is of type kind, by one of the type's links.
func byLink(kind *graph.Type, link int, node uint32) []uint32 {
	return graph.Adjacency{Type: kind, Low: link, High: link + 1}.Of(node)
}

// adjacent reports whether an edge joins a and b.
func (t *topology) adjacent(a, b uint32) bool {
	kind, other := &t.Types[t.TypeOf(a)], t.TypeOf(b)
	for i, link := range kind.Links {
		if link.To != other {
			continue
		}
		if _, found := slices.BinarySearch(byLink(kind, i, a), b); found {
			return true
		}
	}
	return false
}
