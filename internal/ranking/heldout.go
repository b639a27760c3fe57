package ranking

import (
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/result"
)

// Coverage says how much of the test table a result could be scored on.
type Coverage struct {
	// UserType and ItemType are the training table's first and second columns.
	UserType string `json:"user_type"`
	ItemType string `json:"item_type"`
	// Pairs counts the distinct test pairs. An undirected edge within one type is two.
	Pairs int `json:"test_pairs"`
	// AlsoInTraining counts the test pairs that were left out because training had them.
	AlsoInTraining int `json:"pairs_also_in_training"`
	// UnseenUsers and UnseenItems count the test table's nodes that have no trained vector.
	UnseenUsers int `json:"unseen_users"`
	UnseenItems int `json:"unseen_items"`
}

// CheckTraining refuses a graph whose edges are not those that r was trained on. The scores
// would look sound, but r may have seen the test edges.
func CheckTraining(r *result.Result, train *graph.Graph) error {
	if train.EdgeDigest() == r.Run.EdgeDigest {
		return nil
	}
	return fault.BadInput("--train is not the graph of %d edges that the result was trained on, so the result may have seen the test edges. "+
		"Train after splitting, and give every table of that graph, with the same order of columns and the same --directed. "+
		"If the difference is meant, give --other-graph", r.Run.Edges)
}

// heldOut is a result with the edges that it was trained on and those it is tested on.
type heldOut struct {
	pairing
	train, test lists
	// testDegrees counts each item's pairs in the whole test table.
	testDegrees []uint32
	coverage    Coverage
}

// newHeldOut pairs the tables with r. With a positive limit, each user wants only that many
// of its heaviest test items.
func newHeldOut(r *result.Result, train *graph.Graph, test *Test, limit int) (h *heldOut, err error) {
	h = &heldOut{}
	if h.pairing, err = newPairing(r, test.userType, test.itemType); err != nil {
		return nil, err
	}
	if h.train, err = h.readTraining(train); err != nil {
		return nil, err
	}
	h.test = h.readTest(test, 0)
	h.testDegrees = h.test.degrees(h.items)
	h.countCoverage()
	h.coverage.AlsoInTraining = h.dropTrainingPairs()
	if h.coverage.AlsoInTraining == h.coverage.Pairs {
		return nil, fault.BadInput("every test edge is also a training edge; hold edges out with hetvec split")
	}
	if limit > 0 {
		h.test = h.readTest(test, limit)
		h.dropTrainingPairs()
	}
	return h, nil
}

func (h *heldOut) countCoverage() {
	h.coverage = Coverage{UserType: h.users.Name, ItemType: h.items.Name}
	for user, wanted := range h.test {
		h.coverage.Pairs += len(wanted)
		if len(wanted) > 0 && !h.users.seen(uint32(user)) {
			h.coverage.UnseenUsers++
		}
	}
	for item, degree := range h.testDegrees {
		if degree > 0 && !h.items.seen(uint32(item)) {
			h.coverage.UnseenItems++
		}
	}
}

// dropTrainingPairs takes leaked pairs out of the test lists and counts them.
func (h *heldOut) dropTrainingPairs() (dropped int) {
	for user, wanted := range h.test {
		h.test[user] = slices.DeleteFunc(wanted, func(item uint32) bool { return h.train.has(uint32(user), item) })
		dropped += len(wanted) - len(h.test[user])
	}
	return dropped
}

func (h *heldOut) nothingToScore() error {
	return fault.BadInput("no test edge can be scored: %d %s nodes and %d %s nodes of the test table have no vector in the result (ids are text, so 7 and 7.0 differ)",
		h.coverage.UnseenUsers, h.users.Name, h.coverage.UnseenItems, h.items.Name)
}
