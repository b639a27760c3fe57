package graph

import (
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
)

// Parallels reports whether two relations join the same types, in either order.
func (r Relation) Parallels(other Relation) bool {
	return r.From == other.From && r.To == other.To || r.From == other.To && r.To == other.From
}

// RelationNames lists the relations, for a message.
func (g *Graph) RelationNames() string {
	var names []string
	for _, r := range g.Relations {
		names = append(names, r.Name)
	}
	return strings.Join(names, ", ")
}

// FindRelation returns the index of the relation that --relation names. An empty name stands
// for the only one.
func (g *Graph) FindRelation(name string) (int, error) {
	switch index := slices.IndexFunc(g.Relations, func(r Relation) bool { return strings.EqualFold(r.Name, name) }); {
	case index >= 0:
		return index, nil
	case name != "":
		return 0, fault.BadInput("the graph has no relation %q; it has %s", name, g.RelationNames())
	case len(g.Relations) != 1:
		return 0, fault.BadInput("choose a relation with --relation; the graph has %s", g.RelationNames())
	}
	return 0, nil
}
