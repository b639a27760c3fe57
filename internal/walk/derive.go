package walk

import (
	"cmp"
	"slices"

	"github.com/hetvec/hetvec/internal/graph"
)

const (
	// A tour takes only steps that nearly every node can, or its walks would end early and
	// starve the relations that come later.
	tourCoverage = 0.9
	// maxTourRelations keeps a tour well within one walk.
	maxTourRelations = 8
)

// Derive returns metapaths that together follow every relation that has an edge. Each is a
// tour, out and back along relations, from the most numerous type that still has one to visit.
func Derive(g *graph.Graph) []string {
	d := deriver{g: g, covered: make([]bool, len(g.Relations))}
	bySize := make([]int, len(g.Types))
	for t := range g.Types {
		bySize[t] = t
		d.exits = append(d.exits, exitsOf(&g.Types[t]))
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(g.Types[b].Count, g.Types[a].Count) })

	var paths []string
	for _, t := range bySize {
		for {
			d.room = maxTourRelations
			tour := d.tour(t)
			if tour == "" {
				break
			}
			paths = append(paths, g.Types[t].Name+tour)
		}
	}
	for _, t := range bySize {
		for _, exit := range d.exits[t] {
			if !d.covered[exit.Relation] {
				d.covered[exit.Relation] = true
				paths = append(paths, g.Types[t].Name+d.outAndBack(t, exit.Link, ""))
			}
		}
	}
	return paths
}

type exit struct {
	graph.Link
	coverage float64
}

// exitsOf lists a type's forward links that have an edge, the commonest first.
func exitsOf(t *graph.Type) []exit {
	var exits []exit
	for _, link := range t.Links {
		if share := coverage(t.Along(link.Relation, false)); !link.Backward && share > 0 {
			exits = append(exits, exit{link, share})
		}
	}
	slices.SortStableFunc(exits, func(a, b exit) int { return cmp.Compare(b.coverage, a.coverage) })
	return exits
}

type deriver struct {
	g       *graph.Graph
	exits   [][]exit
	covered []bool
	room    int
}

func (d *deriver) tour(from int) (text string) {
	for _, exit := range d.exits[from] {
		if d.covered[exit.Relation] || exit.coverage < tourCoverage || d.room == 0 {
			continue
		}
		d.covered[exit.Relation] = true
		d.room--
		text += d.outAndBack(from, exit.Link, d.tour(exit.To))
	}
	return text
}

func (d *deriver) outAndBack(from int, link graph.Link, beyond string) string {
	out := d.stepText(from, link.To, link.Relation, false) + beyond
	if link.To == from {
		return out
	}
	return out + d.stepText(link.To, from, link.Relation, d.g.Relations[link.Relation].Directed)
}

// stepText names the relation only where the two types alone do not pick it out.
func (d *deriver) stepText(from, to, relation int, backward bool) string {
	name, toward := d.g.Relations[relation].Name, d.g.Types[from].Toward(to)
	switch _, hidden := cutName(name, typeNames(d.g)); {
	case backward:
		name = "-~" + name
	case toward.High-toward.Low > 1 && hidden == name:
		name = "-" + name
	default:
		name = ""
	}
	return name + "-" + d.g.Types[to].Name
}
