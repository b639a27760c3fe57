package ranking

import (
	"context"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/rng"
)

// MaxRivals is the most negatives that an edge may be ranked among.
const MaxRivals = 1_000_000

// LinkOptions choose how edges are scored.
type LinkOptions struct {
	// Rivals is the number of negatives that each edge is ranked among.
	Rivals int
	// Cosine scores a pair by its angle instead of its dot product.
	Cosine bool
	Seed   uint64
}

// LinkReport is the outcome of EvaluateLinks.
type LinkReport struct {
	Protocol string `json:"protocol"`
	Coverage
	// Uniform draws negatives evenly, which rewards knowing what is popular. ByDegree draws
	// them in proportion to their degree, which leaves the baseline near chance.
	Uniform  LinkComparison `json:"uniform_negatives"`
	ByDegree LinkComparison `json:"degree_negatives"`
}

// LinkComparison sets the result beside the product of a pair's training degrees.
type LinkComparison struct {
	Scored int        `json:"scored_pairs"`
	Model  LinkScores `json:"model"`
	Degree LinkScores `json:"degree"`
}

// EvaluateLinks sets each test edge against pairs that replace its second node and are edges
// of neither graph. Edges with an unseen end are counted and left out.
func EvaluateLinks(ctx context.Context, r *result.Result, train *graph.Graph, test *Test, options LinkOptions) (*LinkReport, error) {
	if options.Rivals < 1 || options.Rivals > MaxRivals {
		return nil, fault.BadInput("--negatives is %d, but must be from 1 to %d", options.Rivals, MaxRivals)
	}
	h, err := newHeldOut(r, train, test, 0)
	if err != nil {
		return nil, err
	}
	e := &linkEvaluator{heldOut: h, LinkOptions: options, degrees: h.train.degrees(h.items)}
	if options.Cosine {
		e.userScales, e.itemScales = inverseLengths(h.users), inverseLengths(h.items)
	}

	report := &LinkReport{Protocol: options.protocol(), Coverage: h.coverage}
	var group errgroup.Group
	group.Go(func() (err error) {
		report.Uniform, err = e.compare(ctx, func(uint32) uint32 { return 1 })
		return err
	})
	group.Go(func() (err error) {
		report.ByDegree, err = e.compare(ctx, func(item uint32) uint32 { return e.degrees[item] + e.testDegrees[item] })
		return err
	})
	return report, group.Wait()
}

func (o LinkOptions) protocol() string {
	score := "dot product"
	if o.Cosine {
		score = "cosine"
	}
	return fmt.Sprintf("filtered: by %s; MRR among %d sampled negatives, AUC against one for each edge", score, o.Rivals)
}

type linkEvaluator struct {
	*heldOut
	LinkOptions
	degrees                []uint32
	userScales, itemScales []float32
}

func inverseLengths(s *side) []float32 {
	scales := make([]float32, len(s.trained))
	for i, trained := range s.trained {
		if trained {
			scales[i] = float32(1 / math.Sqrt(float64(kernel.Dot(s.vectors.Row(i), s.vectors.Row(i)))))
		}
	}
	return scales
}

// compare scores the test edges against negatives drawn in proportion to tickets.
func (e *linkEvaluator) compare(ctx context.Context, tickets func(item uint32) uint32) (LinkComparison, error) {
	negatives := drawer{pool: newPool(e.items.size(), func(item uint32) uint32 {
		if !e.items.seen(item) {
			return 0
		}
		return tickets(item)
	})}
	// Where the vectors outgrow the cache, a few users in a row draw from one stream, and so read
	// nearly the same rows. The distribution of each user's negatives is the same.
	const cachedItems, maxSharers = 1 << 15, 64
	sharers := uint32(min(max(e.items.size()/cachedItems, 1), maxSharers))
	var model, degree linkScorer
	var excluded, wanted, opponents []uint32
	for user := range uint32(len(e.test)) {
		wanted = slices.DeleteFunc(append(wanted[:0], e.test[user]...), func(item uint32) bool { return !e.items.seen(item) })
		if len(wanted) == 0 || !e.users.seen(user) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return LinkComparison{}, err
		}
		random := rng.New(e.Seed, uint64(user/sharers))
		excluded = e.excluded(excluded[:0], user, e.train, e.test)
		rivals := negatives.draw(e.Rivals, excluded, &random)
		if len(rivals) == 0 {
			continue
		}
		opponents, random = opponents[:0], random+rng.Stream(user%sharers)
		for range wanted {
			opponents = append(opponents, random.Below(uint32(len(rivals))))
		}
		model.add(user, wanted, rivals, opponents, e.byVectors)
		degree.add(user, wanted, rivals, opponents, e.byDegrees)
	}
	if len(model.positives) == 0 {
		return LinkComparison{}, e.nothingToScore()
	}
	return LinkComparison{len(model.positives), model.scores(), degree.scores()}, nil
}

// pairScore appends the score of user with each item.
type pairScore func(dst []float32, user uint32, items []uint32) []float32

func (e *linkEvaluator) byVectors(dst []float32, user uint32, items []uint32) []float32 {
	const prefetchAhead = 8
	vector, first := e.users.vectors.Row(int(user)), len(dst)
	for _, item := range items[:min(prefetchAhead, len(items))] {
		kernel.Prefetch(e.items.vectors.Row(int(item)))
	}
	for i, item := range items {
		if i+prefetchAhead < len(items) {
			kernel.Prefetch(e.items.vectors.Row(int(items[i+prefetchAhead])))
		}
		dst = append(dst, kernel.Dot(vector, e.items.vectors.Row(int(item))))
	}
	if e.Cosine {
		for i, item := range items {
			dst[first+i] *= e.userScales[user] * e.itemScales[item]
		}
	}
	return dst
}

func (e *linkEvaluator) byDegrees(dst []float32, user uint32, items []uint32) []float32 {
	for _, item := range items {
		dst = append(dst, float32(len(e.train.of(user)))*float32(e.degrees[item]))
	}
	return dst
}

// linkScorer accumulates LinkScores.
type linkScorer struct {
	positives, negatives, rivals []float32
	reciprocalRanks              float64
}

// add ranks each wanted item among all rivals, and pairs it with the rival that opponents names.
func (s *linkScorer) add(user uint32, wanted, rivals, opponents []uint32, score pairScore) {
	first := len(s.positives)
	s.positives, s.rivals = score(s.positives, user, wanted), score(s.rivals[:0], user, rivals)
	for i, positive := range s.positives[first:] {
		s.reciprocalRanks += reciprocalRank(positive, s.rivals)
		s.negatives = append(s.negatives, s.rivals[opponents[i]])
	}
}

func (s *linkScorer) scores() LinkScores {
	roc, pr := areas(s.positives, s.negatives)
	return LinkScores{roc, pr, s.reciprocalRanks / float64(len(s.positives))}
}
