// Package inspect describes a graph and what training on it will take.
package inspect

import (
	"slices"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
)

// Summary is everything that Describe finds.
type Summary struct {
	Nodes       int        `json:"nodes"`
	Edges       int64      `json:"edges"`
	Fingerprint string     `json:"fingerprint"`
	Types       []Type     `json:"types"`
	Relations   []Relation `json:"relations"`
	Degrees     []Degrees  `json:"degrees"`
	Metapaths   []Metapath `json:"metapaths"`
	Memory      Memory     `json:"memory"`
}

// Type describes the nodes of one type.
type Type struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
	// Isolated counts the nodes that no edge touches.
	Isolated int `json:"isolated"`
	Named    int `json:"named"`
	Features int `json:"features"`
}

// Relation describes one kind of edge.
type Relation struct {
	Name     string `json:"name"`
	From     string `json:"from"`
	To       string `json:"to"`
	Edges    int64  `json:"edges"`
	Directed bool   `json:"directed"`
	Weighted bool   `json:"weighted"`
}

// Degrees describes the steps from one type along one relation.
type Degrees struct {
	From string `json:"from"`
	// Relation begins with ~, as in a metapath, for steps against a directed relation.
	Relation string  `json:"relation"`
	To       string  `json:"to"`
	Min      int     `json:"min"`
	Median   int     `json:"median"`
	Mean     float64 `json:"mean"`
	Max      int     `json:"max"`
	// DeadEnds counts the nodes that cannot take this step.
	DeadEnds int `json:"dead_ends"`
}

// Memory is what training on one machine holds.
type Memory struct {
	Dim        int   `json:"dim"`
	Graph      int64 `json:"graph_bytes"`
	Parameters int64 `json:"parameter_bytes"`
	// Total adds sampling and the program. It is what train compares with --memory for a walk model.
	Total int64 `json:"total_bytes"`
}

// Describe summarises g for vectors of dim values. It lists the given metapaths, or if
// there are none, those that train would derive and other short ones.
func Describe(g *graph.Graph, dim int, metapaths []string) (*Summary, error) {
	paths, err := describeMetapaths(g, metapaths)
	if err != nil {
		return nil, err
	}
	layout := model.Layout{Nodes: g.Nodes(), Dim: dim}
	s := &Summary{
		Nodes: g.Nodes(), Edges: g.Edges(), Fingerprint: g.Fingerprint(), Metapaths: paths,
		Memory: Memory{dim, g.Bytes(), layout.Bytes(), layout.TrainingBytes() + g.Bytes()},
	}
	for _, r := range g.Relations {
		s.Relations = append(s.Relations, Relation{r.Name, g.Types[r.From].Name, g.Types[r.To].Name, r.Edges, r.Directed, r.Weighted})
	}
	for i := range g.Types {
		t := &g.Types[i]
		s.Types = append(s.Types, describeType(t))
		for _, link := range t.Links {
			s.Degrees = append(s.Degrees, describeLink(g, t, link))
		}
	}
	return s, nil
}

func describeType(t *graph.Type) Type {
	described := Type{Name: t.Name, Nodes: int(t.Count), Features: t.FeatureWidth}
	described.Isolated = int(t.Count) - t.BothWays().Movers()
	for i := range t.Names.Len() {
		if len(t.Names.At(i)) > 0 {
			described.Named++
		}
	}
	return described
}

func describeLink(g *graph.Graph, t *graph.Type, link graph.Link) Degrees {
	d := Degrees{From: t.Name, Relation: g.Relations[link.Relation].Name, To: g.Types[link.To].Name}
	if link.Backward {
		d.Relation = "~" + d.Relation
	}
	if t.Count == 0 {
		return d
	}
	step := t.Along(link.Relation, link.Backward)
	var histogram []uint32
	total := 0
	for node := t.First; node < t.First+t.Count; node++ {
		degree := step.Degree(node)
		if degree >= len(histogram) {
			histogram = append(histogram, make([]uint32, degree+1-len(histogram))...)
		}
		histogram[degree]++
		total += degree
	}
	d.Min, d.Max = slices.IndexFunc(histogram, func(nodes uint32) bool { return nodes > 0 }), len(histogram)-1
	d.Mean, d.DeadEnds = float64(total)/float64(t.Count), int(histogram[0])
	for reached := histogram[0]; 2*reached < t.Count; reached += histogram[d.Median] {
		d.Median++
	}
	return d
}
