package ranking

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/similar"
)

// The protocols of EvaluateLists.
const (
	// Full ranks every item but those that the user has in training, for each user with a vector.
	Full = "full"
	// Paper is the protocol of the BiNE authors' code. It ranks the test table's items,
	// whether or not the user has them in training, and wants the user's k heaviest.
	// What has no vector scores 0.
	Paper = "paper"
)

// ListReport is the outcome of EvaluateLists.
type ListReport struct {
	Protocol string `json:"protocol"`
	Top      int    `json:"top"`
	Coverage
	// Users is how many were scored, and Candidates how many items the model ranked.
	Users      int        `json:"scored_users"`
	Candidates int        `json:"candidates"`
	Model      ListScores `json:"model"`
	// Popularity ranks items by their number of training edges.
	Popularity ListScores `json:"popularity"`
}

// Summary says in a line what the report's protocol means.
func (r *ListReport) Summary() string {
	if r.Protocol == Paper {
		return fmt.Sprintf("top %d of the test table's %d items, training items kept, the %[1]d heaviest wanted", r.Top, r.Candidates)
	}
	return fmt.Sprintf("top %d of all %d items, training items removed", r.Top, r.Candidates)
}

// contest is the ranking that a protocol asks for.
type contest struct {
	// users are those who are scored, and items those that popularity ranks.
	users, items []uint32
	candidates   int
	// barred, unless nil, keeps an item out of a user's list.
	barred func(user, item uint32) bool
	// rank emits the model's list for each user.
	rank func(ctx context.Context, emit func(user uint32, list []uint32)) error
}

// EvaluateLists scores each test user's top items, by dot product and by popularity.
func EvaluateLists(ctx context.Context, r *result.Result, train *graph.Graph, test *Test, protocol string, top int) (*ListReport, error) {
	newContest, limit := (*heldOut).fullContest, 0
	if protocol = strings.ToLower(protocol); protocol == Paper {
		newContest, limit = (*heldOut).paperContest, top
	} else if protocol != Full {
		return nil, fault.BadInput("--protocol is %q, but must be %s or %s", protocol, Full, Paper)
	}
	h, err := newHeldOut(r, train, test, limit)
	if err != nil {
		return nil, err
	}
	c := newContest(h, top)
	if !slices.ContainsFunc(c.users, h.users.seen) {
		return nil, h.nothingToScore()
	}
	model := newListScorer(top, h.items.size())
	if err := c.rank(ctx, func(user uint32, list []uint32) { model.add(list, h.test[user]) }); err != nil {
		return nil, err
	}
	return &ListReport{protocol, top, h.coverage, len(c.users), c.candidates, model.scores(), h.popularity(c, top)}, nil
}

func (h *heldOut) fullContest(top int) contest {
	degrees := h.train.degrees(h.items)
	c := contest{
		users:      where(len(h.test), func(user uint32) bool { return len(h.test[user]) > 0 && h.users.seen(user) }),
		items:      where(len(degrees), func(item uint32) bool { return degrees[item] > 0 }),
		candidates: len(where(h.items.size(), h.items.seen)),
		barred:     h.barring(h.train),
	}
	c.rank = func(ctx context.Context, emit func(uint32, []uint32)) error {
		var list []uint32
		return h.search(ctx, h.train, c.users, top, func(user int, hits []similar.Hit) error {
			list = list[:0]
			for _, hit := range hits {
				list = append(list, uint32(hit.Row))
			}
			emit(uint32(user), list)
			return nil
		})
	}
	return c
}

func (h *heldOut) paperContest(top int) contest {
	c := contest{
		users: where(len(h.test), func(user uint32) bool { return len(h.test[user]) > 0 }),
		items: where(len(h.testDegrees), func(item uint32) bool { return h.testDegrees[item] > 0 }),
	}
	c.candidates = len(c.items)
	c.rank = func(ctx context.Context, emit func(uint32, []uint32)) error {
		queries, candidates := gather(h.users, c.users), gather(h.items, c.items)
		// A search passes over vectors of zeros. A 1 that no query meets keeps them in, at score 0.
		for i := range candidates.Rows {
			candidates.Row(i)[candidates.Cols-1] = 1
		}
		rows := make([]int, queries.Rows)
		for i := range rows {
			rows[i] = i
		}
		var list []uint32
		return similar.Search{Candidates: candidates, Top: top}.Run(ctx, queries, rows, func(row int, hits []similar.Hit) error {
			list = list[:0]
			for _, hit := range hits {
				list = append(list, c.items[hit.Row])
			}
			emit(c.users[row], list)
			return nil
		})
	}
	return c
}

// gather copies the vectors of nodes, with a spare column of zeros.
func gather(s *side, nodes []uint32) kernel.Matrix {
	gathered := kernel.NewMatrix(len(nodes), s.vectors.Cols+1)
	for i, node := range nodes {
		if s.seen(node) {
			copy(gathered.Row(i), s.vectors.Row(int(node)))
		}
	}
	return gathered
}

func (h *heldOut) popularity(c contest, top int) ListScores {
	degrees, order := h.train.degrees(h.items), slices.Clone(c.items)
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(cmp.Compare(degrees[b], degrees[a]), cmp.Compare(a, b)) })
	scorer := newListScorer(top, h.items.size())
	var list []uint32
	for _, user := range c.users {
		list = list[:0]
		for i := 0; i < len(order) && len(list) < top; i++ {
			if c.barred == nil || !c.barred(user, order[i]) {
				list = append(list, order[i])
			}
		}
		scorer.add(list, h.test[user])
	}
	return scorer.scores()
}

// where lists the numbers below n that match.
func where(n int, match func(uint32) bool) (found []uint32) {
	for i := range uint32(n) {
		if match(i) {
			found = append(found, i)
		}
	}
	return found
}
