package inspect

import (
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/walk"
)

// maxSuggestions keeps the list readable for a schema with many relations.
const maxSuggestions = 20

// Metapath describes a metapath that the graph can walk.
type Metapath struct {
	Text string `json:"metapath"`
	// Default is set if train uses it when given none.
	Default bool `json:"default"`
	// Starts counts the nodes that can take the first step.
	Starts int `json:"starts"`
}

func describeMetapaths(g *graph.Graph, asked []string) ([]Metapath, error) {
	derived, texts := walk.Derive(g), asked
	if len(asked) == 0 {
		texts = suggest(g, derived)
	}
	var described []Metapath
	for _, text := range texts {
		path, err := walk.Parse(g, text)
		if err == nil {
			described = append(described, Metapath{text, slices.Contains(derived, text), path.Steps[0].Movers()})
		} else if len(asked) > 0 {
			return nil, err
		}
	}
	return described, nil
}

// suggest adds to texts the metapaths that go one or two steps out and the same way back.
func suggest(g *graph.Graph, texts []string) []string {
	next := make([][]int, len(g.Types))
	for t := range g.Types {
		for _, link := range g.Types[t].Links {
			r := g.Relations[link.Relation]
			if r.Edges > 0 && (!r.Directed || r.From == r.To) && !slices.Contains(next[t], link.To) {
				next[t] = append(next[t], link.To)
			}
		}
	}
	texts, limit := slices.Clone(texts), len(texts)+maxSuggestions
	add := func(types ...int) {
		if len(texts) == limit {
			return
		}
		var names []string
		for _, t := range types {
			names = append(names, g.Types[t].Name)
		}
		if text := strings.Join(names, "-"); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	for a := range next {
		for _, b := range next[a] {
			if a == b {
				add(a, a)
			} else {
				add(a, b, a)
			}
		}
	}
	for a := range next {
		for _, b := range next[a] {
			for _, c := range next[b] {
				if a != b && b == c {
					add(a, b, b, a)
				} else if a != b && a != c {
					add(a, b, c, b, a)
				}
			}
		}
	}
	return texts
}
