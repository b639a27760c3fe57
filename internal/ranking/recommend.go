package ranking

import (
	"context"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/similar"
)

// Recommender ranks items by their dot product with a user, leaving out those the user has.
type Recommender struct {
	pairing
	known lists
}

// NewRecommender recommends along the named relation of train, from its first column's type
// to its second's. The name may be empty if all relations join the same two types.
func NewRecommender(r *result.Result, train *graph.Graph, relation string) (*Recommender, error) {
	index, err := train.FindRelation(relation)
	if err != nil && (relation != "" || !onePairing(train)) {
		return nil, err
	}
	chosen := train.Relations[index]
	p, err := newPairing(r, train.Types[chosen.From].Name, train.Types[chosen.To].Name)
	if err != nil {
		return nil, err
	}
	known, err := p.read(train, "training", 0)
	return &Recommender{p, known}, err
}

func onePairing(g *graph.Graph) bool {
	return len(g.Relations) > 0 && !slices.ContainsFunc(g.Relations, func(r graph.Relation) bool { return !r.Parallels(g.Relations[0]) })
}

// Types returns the type that is recommended to, and the type that is recommended.
func (r *Recommender) Types() (users, items result.Type) { return r.users.Type, r.items.Type }

// ForOne returns the top items for the user in a row of the result. Hits are rows of the result too.
func (r *Recommender) ForOne(ctx context.Context, row, top int) (found []similar.Hit, err error) {
	if row < r.users.Low || row >= r.users.High {
		return nil, fault.BadInput("recommendations are for nodes of type %s, the first column of the training table", r.users.Name)
	}
	user := uint32(row - r.users.Low)
	if !r.users.seen(user) {
		return nil, fault.BadInput("that %s has no vector, since training never reached it", r.users.Name)
	}
	err = r.run(ctx, []uint32{user}, top, func(_ int, hits []similar.Hit) error {
		found = hits
		return nil
	})
	return found, err
}

// ForAll emits the top items of each user with a vector as they are found, in the result's order.
func (r *Recommender) ForAll(ctx context.Context, top int, emit func(row int, hits []similar.Hit) error) error {
	return r.run(ctx, where(r.users.size(), r.users.seen), top, emit)
}

func (r *Recommender) run(ctx context.Context, users []uint32, top int, emit func(row int, hits []similar.Hit) error) error {
	return r.search(ctx, r.known, users, top, func(user int, hits []similar.Hit) error {
		for i := range hits {
			hits[i].Row += r.items.Low
		}
		return emit(r.users.Low+user, hits)
	})
}

// search finds each user's top items that are not known to it.
func (p pairing) search(ctx context.Context, known lists, users []uint32, top int, emit func(user int, hits []similar.Hit) error) error {
	rows := make([]int, len(users))
	for i, user := range users {
		rows[i] = int(user)
	}
	barred := p.barring(known)
	skip := func(user, item int) bool { return barred(uint32(user), uint32(item)) }
	return similar.Search{Candidates: p.items.vectors, Top: top, Skip: skip}.Run(ctx, p.users.vectors, rows, emit)
}

// barring returns the test for what may not be offered to a user: a known item, or the user itself.
func (p pairing) barring(known lists) func(user, item uint32) bool {
	return func(user, item uint32) bool { return known.has(user, item) || p.users == p.items && user == item }
}
