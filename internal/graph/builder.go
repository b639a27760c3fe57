package graph

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
)

// Limits on the schema. Every node has an offset for each relation of its type.
const (
	MaxTypes     = 256
	MaxRelations = 1024
)

// largeGraphNodes is where it pays to hand scratch back to the system. The parameters are
// not on Go's heap, so they could never reuse it.
const largeGraphNodes = 1 << 18

// Builder collects nodes and edges. Its zero value is ready for use by one goroutine.
//
// Types, relations and each type's nodes are numbered in order of first appearance. Until
// Build, a node is known by its number within its type.
//
// Repeats of an unweighted edge count once, and repeats of a weighted one add up; in an
// undirected relation, b-a repeats a-b. A self-loop makes a node its own neighbour, once.
// An edge of weight zero is no edge.
type Builder struct {
	types     []Type
	indexes   []*idIndex
	relations []Relation
	edges     []edgeList
}

// edge holds the numbers of a relation's From and To nodes within their types.
type edge [2]uint32

// edgeList grows by chunks, so that it is never copied.
type edgeList []edgeChunk

type edgeChunk struct {
	edges []edge
	// weights may be shorter than edges. The rest weigh 1.
	weights []float32
}

const chunkEdges = 1 << 16

func (l *edgeList) add(e edge) *edgeChunk {
	if len(*l) == 0 {
		*l = edgeList{{}}
	} else if len((*l)[len(*l)-1].edges) == chunkEdges {
		*l = append(*l, edgeChunk{edges: make([]edge, 0, chunkEdges)})
	}
	chunk := &(*l)[len(*l)-1]
	chunk.edges = append(chunk.edges, e)
	return chunk
}

// Type returns the index of the named type, adding it if it is new.
func (b *Builder) Type(name string) int {
	if t, found := b.FindType(name); found {
		return t
	}
	b.types = append(b.types, Type{Name: name})
	b.indexes = append(b.indexes, newIDIndex())
	return len(b.types) - 1
}

// FindType returns the index of the named type.
func (b *Builder) FindType(name string) (int, bool) {
	for t := range b.types {
		if b.types[t].Name == name {
			return t, true
		}
	}
	return 0, false
}

// Node returns the number of a node within type t, adding the node if it is new.
func (b *Builder) Node(t int, id []byte) uint32 {
	index := b.indexes[t]
	index.reserve(1)
	return index.add(id, index.key(id))
}

// Nodes appends the Node of each id to numbers, several times faster than one by one.
func (b *Builder) Nodes(t int, ids Strings, numbers []uint32) []uint32 {
	return b.indexes[t].addAll(ids, numbers)
}

// FindNode returns the number of a node within type t.
func (b *Builder) FindNode(t int, id []byte) (uint32, bool) {
	index := b.indexes[t]
	number := index.find(id, index.key(id)).numberPlusOne
	return number - 1, number != 0
}

// IDs lists the nodes of type t so far.
func (b *Builder) IDs(t int) Strings { return b.indexes[t].ids }

// SetNames gives type t a name for each of its nodes. No node may be added afterwards.
func (b *Builder) SetNames(t int, names Strings) { b.types[t].Names = names }

// SetFeatures gives type t a row of values for each of its nodes. No node may be added afterwards.
func (b *Builder) SetFeatures(t int, values []float32, width int) {
	b.types[t].Features, b.types[t].FeatureWidth = values, width
}

// Relation returns the index of a relation, adding it if it is new. If one name joins
// different pairs of types, Build renames each such relation to from_name_to.
func (b *Builder) Relation(name string, from, to int, directed bool) int {
	index := slices.IndexFunc(b.relations, func(r Relation) bool {
		return r.Name == name && r.From == from && r.To == to
	})
	if index >= 0 {
		return index
	}
	b.relations = append(b.relations, Relation{Name: name, From: from, To: to, Directed: directed})
	b.edges = append(b.edges, nil)
	return len(b.relations) - 1
}

// Remove drops a relation with its edges. The indexes of later relations fall by one.
func (b *Builder) Remove(relation int) {
	b.relations = slices.Delete(b.relations, relation, relation+1)
	b.edges = slices.Delete(b.edges, relation, relation+1)
}

// Edge joins two nodes of the relation's From and To types.
func (b *Builder) Edge(relation int, from, to uint32) { b.edges[relation].add(edge{from, to}) }

// WeightedEdge is Edge with a weight, which Build refuses if it is negative or not finite.
// It makes the relation weighted, and any plain Edge of that relation then weighs 1.
func (b *Builder) WeightedEdge(relation int, from, to uint32, weight float32) {
	b.relations[relation].Weighted = true
	if weight == 0 {
		return
	}
	if weight < 0 {
		weight = float32(math.NaN()) // so that no repeat of the edge can cancel it
	}
	chunk := b.edges[relation].add(edge{from, to})
	for len(chunk.weights) < len(chunk.edges)-1 {
		chunk.weights = append(chunk.weights, 1)
	}
	chunk.weights = append(chunk.weights, weight)
}

// Build returns the graph and empties the builder.
func (b *Builder) Build() (*Graph, error) {
	g := &Graph{Types: b.types, Relations: b.relations}
	if len(g.Types) > MaxTypes || len(g.Relations) > MaxRelations {
		return nil, fault.BadInput("the graph has %d node types and %d relations; the limits are %d and %d",
			len(g.Types), len(g.Relations), MaxTypes, MaxRelations)
	}
	nodes := 0
	for t, index := range b.indexes {
		g.Types[t].IDs, g.Types[t].First, g.Types[t].Count = index.ids, uint32(nodes), uint32(index.ids.Len())
		if nodes += index.ids.Len(); nodes > MaxNodes {
			return nil, fault.BadInput("the graph has more than the limit of %d nodes", MaxNodes)
		}
	}
	edges := b.edges
	*b = Builder{}
	g.qualifySharedNames()
	g.deriveLinks()

	if nodes > largeGraphNodes || slices.ContainsFunc(edges, func(l edgeList) bool { return len(l) > 16 }) {
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	if err := g.connect(edges); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Graph) qualifySharedNames() {
	uses := map[string]int{}
	for _, r := range g.Relations {
		uses[r.Name]++
	}
	for i, r := range g.Relations {
		if uses[r.Name] == 1 {
			continue
		}
		name := g.Types[r.From].Name + "_" + r.Name + "_" + g.Types[r.To].Name
		for uses[name] > 0 {
			name += "_"
		}
		g.Relations[i].Name, uses[name] = name, 1
	}
}
