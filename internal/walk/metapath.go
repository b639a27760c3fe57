package walk

import (
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
)

// maxMetapathBytes is far above any real metapath.
const maxMetapathBytes = 4096

// Metapath is a cycle of steps, repeated to fill a walk.
type Metapath struct {
	Text  string
	Steps []graph.Adjacency
}

// Parse reads node types joined by hyphens, such as author-paper-author. A relation's name
// between two types restricts that step to it; ~name goes against a directed relation.
// Parse refuses a metapath that g cannot walk.
func Parse(g *graph.Graph, text string) (Metapath, error) {
	if len(text) > maxMetapathBytes {
		return Metapath{}, fault.BadInput("a metapath may be at most %d bytes long", maxMetapathBytes)
	}
	steps, err := parseSteps(g, strings.TrimSpace(text))
	if err != nil {
		return Metapath{}, fault.BadInput("metapath %q: %w", text, err)
	}
	return Metapath{text, steps}, nil
}

func parseSteps(g *graph.Graph, text string) ([]graph.Adjacency, error) {
	types, relations := typeNames(g), make([]string, len(g.Relations))
	for i, relation := range g.Relations {
		relations[i] = relation.Name
	}
	unknown := func(rest string) error {
		word, _, _ := strings.Cut(rest, "-")
		return fault.BadInput("expected a node type (%s) but found %q; the relations are %s",
			strings.Join(types, ", "), word, strings.Join(relations, ", "))
	}
	start, rest := cutName(text, types)
	if start < 0 {
		return nil, unknown(text)
	}
	var steps []graph.Adjacency
	from := start
	for rest != "" {
		to, after := cutName(rest, types)
		// A relation named paper-author must not swallow those two types, so types come first.
		relation, backward := -1, false
		if to < 0 {
			var name string
			name, backward = strings.CutPrefix(rest, "~")
			if relation, after = cutName(name, relations); relation < 0 {
				return nil, unknown(rest)
			}
			if to, after = cutName(after, types); to < 0 {
				return nil, unknown(after)
			}
		}
		step, err := findStep(g, from, to, relation, backward)
		if err != nil {
			return nil, fault.BadInput("step %d: %w", len(steps)+1, err)
		}
		steps, from, rest = append(steps, step), to, after
	}
	if len(steps) == 0 || from != start {
		return nil, fault.BadInput("it must take a step and end where it starts, at %s", types[start])
	}
	return steps, nil
}

// cutName removes the longest of names that text starts with, and the hyphen after it.
// Without one it returns -1 and text.
func cutName(text string, names []string) (index int, rest string) {
	index, rest = -1, text
	for i, name := range names {
		n := len(name)
		if n > len(text) || n < len(text) && text[n] != '-' || !strings.EqualFold(text[:n], name) {
			continue
		}
		if index < 0 || n > len(names[index]) || text[:n] == name && n == len(names[index]) {
			index, rest = i, text[min(n+1, len(text)):]
		}
	}
	return index, rest
}

func findStep(g *graph.Graph, from, to, relation int, backward bool) (graph.Adjacency, error) {
	source := &g.Types[from]
	step, by := source.Toward(to), ""
	if relation >= 0 {
		step, by = source.Along(relation, backward && g.Relations[relation].Directed), g.Relations[relation].Name+" "
	}
	if !step.Exists() || step.Links[step.Low].To != to || coverage(step) == 0 {
		return step, fault.BadInput("no %sedge leads from %s to %s (%[2]s-%[3]s)", by, source.Name, g.Types[to].Name)
	}
	return step, nil
}

// coverage is the share of a type's nodes that can take a step.
func coverage(step graph.Adjacency) float64 {
	return float64(step.Movers()) / float64(max(step.Count, 1))
}

func typeNames(g *graph.Graph) []string {
	names := make([]string, len(g.Types))
	for i := range g.Types {
		names[i] = g.Types[i].Name
	}
	return names
}
