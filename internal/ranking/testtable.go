package ranking

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input"
)

// Test is held-out edges. It is not a graph, since the paper protocol depends on their order.
type Test struct {
	userType, itemType string
	userIDs, itemIDs   graph.Strings
	rows               []testRow
}

// testRow indexes the ids of its Test.
type testRow struct {
	user, item uint32
	weight     float32
}

// ReadTest reads a table of held-out edges, or only the named relation of it. A row of weight
// zero is no edge.
func ReadTest(ctx context.Context, path, relation string, options input.Options, train *graph.Graph) (*Test, error) {
	var (
		ids          graph.Builder
		kinds        []*input.Kind
		chosen       *input.Kind
		users, items int
		rows         []testRow
	)
	err := input.ReadEdges(path, options, func(e input.Edge) error {
		if !slices.Contains(kinds, e.Kind) {
			kinds = append(kinds, e.Kind)
		}
		switch {
		case relation != "" && !strings.EqualFold(e.Relation, relation):
			return nil
		case chosen == nil:
			chosen, users, items = e.Kind, ids.Type(e.FromType), ids.Type(e.ToType)
		case chosen != e.Kind:
			return fault.BadInput("%s:%d: %s follows %s; score one relation at a time, with --relation", path, e.Line, describe(e.Kind), describe(chosen))
		}
		if e.Weight > 0 {
			rows = append(rows, testRow{ids.Node(users, e.From), ids.Node(items, e.To), e.Weight})
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, noTestEdges(path, relation, kinds)
	}
	test := &Test{chosen.FromType, chosen.ToType, ids.IDs(users), ids.IDs(items), rows}
	test.orient(train)
	return test, nil
}

// orient reads the edges as train does. Its first column is the users, whatever the order of
// the test table's, and an undirected edge within one type counts both ways.
func (t *Test) orient(train *graph.Graph) {
	from, to := findType(train, t.userType), findType(train, t.itemType)
	forward := func(r graph.Relation) bool { return r.From == from && r.To == to && (from != to || r.Directed) }
	if slices.ContainsFunc(train.Relations, forward) {
		return
	}
	reversed := make([]testRow, len(t.rows))
	for i, row := range t.rows {
		reversed[i] = testRow{row.item, row.user, row.weight}
	}
	if t.userType == t.itemType {
		reversed = append(t.rows, reversed...)
	}
	*t = Test{t.itemType, t.userType, t.itemIDs, t.userIDs, reversed}
}

func describe(k *input.Kind) string { return k.Relation + " (" + k.FromType + " to " + k.ToType + ")" }

func noTestEdges(path, relation string, kinds []*input.Kind) error {
	if relation == "" || len(kinds) == 0 {
		return fault.BadInput("%s has no edges", path)
	}
	var names []string
	for _, kind := range kinds {
		names = append(names, describe(kind))
	}
	return fault.BadInput("%s has no edges of relation %q; it has %s", path, relation, strings.Join(names, ", "))
}

// readTest lists each user's items. With a positive limit, it keeps only that many of the
// heaviest rows, and the earlier of equals.
func (p pairing) readTest(test *Test, limit int) lists {
	users, items, rows := p.users.number(test.userIDs), p.items.number(test.itemIDs), test.rows
	if limit > 0 {
		rows = slices.SortedStableFunc(slices.Values(rows), func(a, b testRow) int { return cmp.Compare(b.weight, a.weight) })
	}
	all := make(lists, p.users.size())
	for _, row := range rows {
		user, item := users[row.user], items[row.item]
		if limit == 0 || len(all[user]) < limit && !slices.Contains(all[user], item) {
			all[user] = append(all[user], item)
		}
	}
	for user := range all {
		all[user] = asSet(all[user])
	}
	return all
}
