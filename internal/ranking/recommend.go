package ranking

import (
	"cmp"
	"context"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/similar"
)

// TableHeader names the columns that similar.AppendTableRows writes for a list.
const TableHeader = "type\tid\tname\titem_type\titem_id\titem_name\trank\tscore\n"

// List is a user with its items, best first.
type List struct {
	result.Node
	Items []Item `json:"items"`
}

// Item is a recommended node.
type Item struct {
	result.Node
	Score float32 `json:"score"`
}

// NewList names a row and its hits.
func NewList(r *result.Result, row int, hits []similar.Hit) List {
	list := List{r.Node(row), make([]Item, len(hits))}
	for i, hit := range hits {
		list.Items[i] = Item{r.Node(hit.Row), hit.Score}
	}
	return list
}

// Recommender ranks items by their dot product with a user, leaving out those the user has.
type Recommender struct {
	pairing
	known lists
	top   int
}

// NewRecommender recommends along the named relation of train, from its first column's type
// to its second's. The name may be empty if all relations join the same two types, or if
// the result was trained on one of them.
func NewRecommender(r *result.Result, train *graph.Graph, relation string, top int) (*Recommender, error) {
	trainedOn := r.Run.Settings.BiNE.Relation
	index := max(slices.IndexFunc(train.Relations, func(r graph.Relation) bool { return r.Name == trainedOn }), 0)
	if relation != "" || slices.ContainsFunc(train.Relations, func(r graph.Relation) bool { return !r.Parallels(train.Relations[0]) }) {
		var err error
		if index, err = train.FindRelation(cmp.Or(relation, trainedOn)); err != nil {
			return nil, err
		}
	}
	chosen := train.Relations[index]
	p, err := newPairing(r, train.Types[chosen.From].Name, train.Types[chosen.To].Name)
	if err != nil {
		return nil, err
	}
	known, err := p.readTraining(train)
	return &Recommender{p, known, top}, err
}

// AllUsers lists the users that have a vector.
func (r *Recommender) AllUsers() []uint32 { return where(r.users.size(), r.users.seen) }

// UsersAmong picks the users out of the trained rows that each query matched.
func (r *Recommender) UsersAmong(matches [][]int) (users []uint32, err error) {
	for _, rows := range matches {
		before := len(users)
		for _, row := range rows {
			if row >= r.users.Low && row < r.users.High {
				users = append(users, uint32(row-r.users.Low))
			}
		}
		if len(users) == before {
			return nil, fault.BadInput("lists are for nodes of type %s, the first column of the training table", r.users.Name)
		}
	}
	return users, nil
}

// Run emits each user's top items as they are found. Rows are those of the result.
func (r *Recommender) Run(ctx context.Context, users []uint32, emit func(row int, hits []similar.Hit) error) error {
	return r.search(ctx, r.known, users, r.top, func(user int, hits []similar.Hit) error {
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
