// Package graph holds a heterogeneous graph as flat arrays that can be mapped from a file.
package graph

import (
	"math"

	"github.com/edsrzf/mmap-go"
)

// MaxNodes is the most nodes that a graph may have.
const MaxNodes = math.MaxInt32

// Graph is read-only once built. Nodes are numbered from 0, one type after another.
type Graph struct {
	Types     []Type
	Relations []Relation

	// mapping holds the arrays of a graph that came from Open.
	mapping mmap.MMap
}

// Relation is one kind of edge. From and To index Graph.Types.
type Relation struct {
	Name     string
	From, To int
	Directed bool
	Weighted bool
	Edges    int64
}

// Link is a relation as seen from one of its ends.
type Link struct {
	Relation int
	To       int
	// Backward runs against a directed relation. Only a step that asks for it follows it.
	Backward bool
}

// Type is the nodes of one type with their outgoing neighbours, in CSR form.
type Type struct {
	Name         string
	First, Count uint32
	IDs          Strings
	// Names is empty, or has an entry for each node.
	Names Strings

	// Links are ordered by (Backward, To, Relation), so that the neighbours by one relation,
	// of one type, or of any type are each one contiguous run.
	Links []Link
	// Offsets[i*len(Links)+l] is where the neighbours of node First+i by Links[l] begin.
	// One last entry closes the array.
	Offsets []uint32
	// Neighbours holds node numbers, ascending within each link.
	Neighbours []uint32
	// Weights runs beside Neighbours, all positive. It is nil if no link is weighted.
	Weights []float32

	// Features is empty, or has FeatureWidth values for each node.
	Features     []float32
	FeatureWidth int
}

// Strings is a column of text without a pointer for each value.
type Strings struct {
	Bytes []byte
	Ends  []uint64
}

// Len is the number of values.
func (s Strings) Len() int { return len(s.Ends) }

// At returns value i, which the caller must not change.
func (s Strings) At(i int) []byte {
	if i == 0 {
		return s.Bytes[:s.Ends[0]]
	}
	return s.Bytes[s.Ends[i-1]:s.Ends[i]]
}

// Append adds a copy of value.
func (s *Strings) Append(value []byte) {
	s.Bytes = append(s.Bytes, value...)
	s.Ends = append(s.Ends, uint64(len(s.Bytes)))
}

// Nodes is the number of nodes of all types.
func (g *Graph) Nodes() int {
	if len(g.Types) == 0 {
		return 0
	}
	last := &g.Types[len(g.Types)-1]
	return int(last.First + last.Count)
}

// Edges is the number of edges of all relations.
func (g *Graph) Edges() (count int64) {
	for _, r := range g.Relations {
		count += r.Edges
	}
	return count
}

// TypeOf returns the index of node's type.
func (g *Graph) TypeOf(node uint32) int {
	// Counting the types that begin at or before node leaves no branch to mispredict.
	var t uint32
	for i := 1; i < len(g.Types); i++ {
		t += (g.Types[i].First - 1 - node) >> 31
	}
	return int(t)
}

// Bytes is the size of the graph's arrays.
func (g *Graph) Bytes() int64 {
	var total int
	for i := range g.Types {
		t := &g.Types[i]
		total += 4 * (len(t.Offsets) + len(t.Neighbours) + len(t.Weights) + len(t.Features))
		total += len(t.IDs.Bytes) + len(t.Names.Bytes) + 8*(t.IDs.Len()+t.Names.Len())
	}
	return int64(total)
}
