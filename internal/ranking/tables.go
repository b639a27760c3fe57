// Package ranking recommends items from a result's vectors, and scores a result on edges that
// were held out of training, always beside a baseline that knows only degrees.
package ranking

import (
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
)

// side numbers the nodes of one type: first the result's, in its order, then the strangers
// that only a table names.
type side struct {
	result.Type
	vectors   kernel.Matrix
	trained   []bool
	index     *result.Index
	strangers map[string]uint32
}

func newSide(r *result.Result, typeName string) (*side, error) {
	t, err := r.Type(typeName)
	if err != nil {
		return nil, err
	}
	s := &side{t, r.Vectors.RowRange(t.Low, t.High), make([]bool, t.High-t.Low), r.Index(t), map[string]uint32{}}
	for i := range s.trained {
		s.trained[i] = r.Trained(t.Low + i)
	}
	return s, nil
}

func (s *side) size() int { return len(s.trained) + len(s.strangers) }

// seen reports whether training gave node a vector.
func (s *side) seen(node uint32) bool { return int(node) < len(s.trained) && s.trained[node] }

// number returns the number of each of a table's nodes.
func (s *side) number(ids graph.Strings) []uint32 {
	numbers := make([]uint32, ids.Len())
	for i := range numbers {
		id := ids.At(i)
		row, found := s.index.Find(id)
		if numbers[i] = uint32(row - s.Low); found {
			continue
		}
		if _, met := s.strangers[string(id)]; !met {
			s.strangers[string(id)] = uint32(s.size())
		}
		numbers[i] = s.strangers[string(id)]
	}
	return numbers
}

// pairing is the two types that edges join. Users are ranked for, and items are ranked.
// They are one side if the edges stay within a type.
type pairing struct{ users, items *side }

func newPairing(r *result.Result, userType, itemType string) (p pairing, err error) {
	if p.users, err = newSide(r, userType); err != nil {
		return p, err
	}
	if p.items = p.users; itemType != userType {
		p.items, err = newSide(r, itemType)
	}
	return p, err
}

// lists holds each user's items, ascending.
type lists [][]uint32

func (l lists) of(user uint32) []uint32 {
	if int(user) >= len(l) {
		return nil
	}
	return l[user]
}

func (l lists) has(user, item uint32) bool {
	_, found := slices.BinarySearch(l.of(user), item)
	return found
}

// degrees counts the lists that each node of s is in.
func (l lists) degrees(s *side) []uint32 {
	degrees := make([]uint32, s.size())
	for _, items := range l {
		for _, item := range items {
			degrees[item]++
		}
	}
	return degrees
}

// readTraining lists the pairs that any relation of g joins, whichever type its first column has.
func (p pairing) readTraining(g *graph.Graph) (lists, error) {
	userType, itemType := findType(g, p.users.Name), findType(g, p.items.Name)
	var views []graph.Adjacency
	if userType >= 0 {
		for i, link := range g.Types[userType].Links {
			if link.To == itemType && (!link.Backward || userType != itemType) {
				views = append(views, graph.Adjacency{Type: &g.Types[userType], Low: i, High: i + 1})
			}
		}
	}
	if len(views) == 0 {
		return nil, fault.BadInput("the training graph has no edges between %s and %s", p.users.Name, p.items.Name)
	}
	from, to := &g.Types[userType], &g.Types[itemType]
	users, items := p.users.number(from.IDs), p.items.number(to.IDs)
	all, store := make(lists, p.users.size()), make([]uint32, 0, len(from.Neighbours))
	for i, user := range users {
		begin := len(store)
		for _, view := range views {
			for _, item := range view.Of(from.First + uint32(i)) {
				store = append(store, items[item-to.First])
			}
		}
		all[user] = asSet(store[begin:])
	}
	return all, nil
}

// asSet sorts nodes and drops repeats.
func asSet(nodes []uint32) []uint32 {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// findType prefers an exact match to one in another letter case, and returns -1 for neither.
func findType(g *graph.Graph, name string) int {
	if exact := slices.IndexFunc(g.Types, func(t graph.Type) bool { return t.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(g.Types, func(t graph.Type) bool { return strings.EqualFold(t.Name, name) })
}

// excluded appends to dst, ascending, what may not be offered to user: the items in the
// given lists, and the user itself.
func (p pairing) excluded(dst []uint32, user uint32, known ...lists) []uint32 {
	for _, l := range known {
		dst = append(dst, l.of(user)...)
	}
	if p.users == p.items {
		dst = append(dst, user)
	}
	return asSet(dst)
}
