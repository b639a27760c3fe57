package nshe

import (
	"math"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/rng"
)

// none marks a place that holds no node.
const none = math.MaxUint32

// attempts bounds each search by rejection, since what it looks for may not exist.
const attempts = 8

// instance is a schema instance in the making: a connected subgraph with one node of each type.
type instance struct {
	*topology
	// members has the node of each type.
	members []uint32
	// reached lists types in the order that a breadth-first search found them.
	reached []int
}

func newInstance(t *topology) *instance {
	return &instance{topology: t, members: make([]uint32, len(t.Types))}
}

// sample draws an instance that contains target, and reports whether it found one.
func (s *instance) sample(target uint32, random *rng.Stream) bool {
	for range attempts {
		if s.grow(target, random) {
			return true
		}
	}
	return false
}

// grow lets each member in turn add a neighbour of every type that is still missing.
func (s *instance) grow(target uint32, random *rng.Stream) bool {
	for kind := range s.members {
		s.members[kind] = none
	}
	s.reached = append(s.reached[:0], s.TypeOf(target))
	s.members[s.reached[0]] = target
	for next := 0; next < len(s.reached) && len(s.reached) < len(s.members); next++ {
		from := s.reached[next]
		for _, link := range s.Types[from].Links {
			if s.members[link.To] != none {
				continue
			}
			if s.members[link.To] = s.neighbour(from, link.To, random); s.members[link.To] != none {
				s.reached = append(s.reached, link.To)
			}
		}
	}
	return len(s.reached) == len(s.members)
}

// neighbour draws evenly from the edges, of any relation, between member from and type to.
func (s *instance) neighbour(from, to int, random *rng.Stream) uint32 {
	chosen, seen := uint32(none), uint32(0)
	for i, link := range s.Types[from].Links {
		if link.To != to {
			continue
		}
		choices := byLink(&s.Types[from], i, s.members[from])
		seen += uint32(len(choices))
		if pick := random.Below(seen); int(pick) < len(choices) {
			chosen = choices[pick]
		}
	}
	return chosen
}

// accepts reports whether the members are still an instance with node in place of its type's.
func (s *instance) accepts(node uint32) bool {
	s.reached = append(s.reached[:0], s.TypeOf(node))
	for next := 0; next < len(s.reached); next++ {
		from := s.reached[next]
		if next > 0 {
			node = s.members[from]
		}
		for _, link := range s.Types[from].Links {
			if !slices.Contains(s.reached, link.To) && s.adjacent(node, s.members[link.To]) {
				s.reached = append(s.reached, link.To)
			}
		}
	}
	return len(s.reached) == len(s.members)
}

const pairwiseHint = "--variant pairwise needs no schema instances"

// checkSchema explains why the graph has no schema instances, if it has none.
func (t *topology) checkSchema() error {
	if len(t.Types) == 1 {
		return fault.BadInput("nshe needs two node types or more, but the graph has only %s; %s", t.Types[0].Name, pairwiseHint)
	}
	if len(t.Types) > maxSchemaTypes {
		return fault.BadInput("the graph has %d node types, but nshe's limit is %d; %s", len(t.Types), maxSchemaTypes, pairwiseHint)
	}
	for kind := range t.Types {
		if t.noise[kind] == nil {
			return fault.BadInput("type %s has no schema instances, because none of its nodes has an edge; %s", t.Types[kind].Name, pairwiseHint)
		}
	}
	if joined := t.joinedTypes(); len(joined) < len(t.Types) {
		inside, outside := t.typeNames(joined)
		return fault.BadInput("the schema is not connected: no relation joins %s to %s; %s", inside, outside, pairwiseHint)
	}
	s, random := newInstance(t), rng.New(0)
	var fullest []int
	for node := range uint32(t.Nodes()) {
		if s.sample(node, &random) {
			return nil
		}
		if len(s.reached) > len(fullest) {
			fullest = slices.Clone(s.reached)
		}
	}
	inside, outside := t.typeNames(fullest)
	return fault.BadInput("found no schema instances: the fullest subgraph with one node of each type has %s but lacks %s; %s", inside, outside, pairwiseHint)
}

// joinedTypes lists the types that relations with edges join to the first.
func (t *topology) joinedTypes() []int {
	joined := []int{0}
	for next := 0; next < len(joined); next++ {
		for _, link := range t.Types[joined[next]].Links {
			if t.Relations[link.Relation].Edges > 0 && !slices.Contains(joined, link.To) {
				joined = append(joined, link.To)
			}
		}
	}
	return joined
}

// typeNames names the types that are in chosen, and those that are not.
func (t *topology) typeNames(chosen []int) (inside, outside string) {
	names := map[bool][]string{}
	for kind := range t.Types {
		in := slices.Contains(chosen, kind)
		names[in] = append(names[in], t.Types[kind].Name)
	}
	return strings.Join(names[true], ", "), strings.Join(names[false], ", ")
}
