package ranking

import (
	"math"
	"slices"
)

// ListScores rates top-k lists. Each is a mean over users, except F1, which is the harmonic
// mean of Precision and Recall.
type ListScores struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	NDCG      float64 `json:"ndcg"`
	MAP       float64 `json:"map"`
	MRR       float64 `json:"mrr"`
	// DistinctItems counts the items in all lists together. Near k, everyone gets the same list.
	DistinctItems int `json:"distinct_items"`
}

// listScorer accumulates ListScores.
type listScorer struct {
	k, lists int
	sums     ListScores
	listed   []bool
}

func newListScorer(k, items int) *listScorer { return &listScorer{k: k, listed: make([]bool, items)} }

// add rates one list of at most k items, best first, against the wanted items, ascending.
func (s *listScorer) add(list, wanted []uint32) {
	var hits, gain, idealGain, precisions float64
	for i, item := range list {
		if !s.listed[item] {
			s.listed[item] = true
			s.sums.DistinctItems++
		}
		if _, hit := slices.BinarySearch(wanted, item); !hit {
			continue
		}
		if hits++; hits == 1 {
			s.sums.MRR += 1 / float64(i+1)
		}
		gain += discount(i)
		precisions += hits / float64(i+1)
	}
	reachable := min(len(wanted), s.k)
	for i := range reachable {
		idealGain += discount(i)
	}
	s.lists++
	s.sums.Precision += hits / float64(s.k)
	s.sums.Recall += hits / float64(len(wanted))
	s.sums.NDCG += gain / idealGain
	s.sums.MAP += precisions / float64(reachable)
}

func discount(position int) float64 { return 1 / math.Log2(float64(position+2)) }

func (s *listScorer) scores() ListScores {
	mean := s.sums
	for _, sum := range []*float64{&mean.Precision, &mean.Recall, &mean.NDCG, &mean.MAP, &mean.MRR} {
		*sum /= float64(s.lists)
	}
	if mean.Precision > 0 {
		mean.F1 = 2 * mean.Precision * mean.Recall / (mean.Precision + mean.Recall)
	}
	return mean
}

// LinkScores rates how well a score tells edges from other pairs.
type LinkScores struct {
	AUCROC float64 `json:"auc_roc"`
	AUCPR  float64 `json:"auc_pr"`
	MRR    float64 `json:"mrr"`
}

// areas returns the area under the ROC curve, in which a tie counts half, and the average
// precision, in which tied scores are one threshold. It sorts both lists.
func areas(positives, negatives []float32) (roc, pr float64) {
	slices.Sort(positives)
	slices.Sort(negatives)
	below := 0
	for first := 0; first < len(positives); {
		score, end := positives[first], first+1
		for end < len(positives) && positives[end] == score {
			end++
		}
		for below < len(negatives) && negatives[below] < score {
			below++
		}
		level := below
		for level < len(negatives) && negatives[level] == score {
			level++
		}
		tied, accepted := float64(end-first), float64(len(positives)-first)
		roc += tied * float64(below+level) / 2
		pr += tied * accepted / (accepted + float64(len(negatives)-below))
		first, below = end, level
	}
	return roc / float64(len(positives)) / float64(len(negatives)), pr / float64(len(positives))
}

// reciprocalRank places score among its rivals, halfway through any that tie with it.
func reciprocalRank(score float32, rivals []float32) float64 {
	halves := 2
	for _, rival := range rivals {
		if rival > score {
			halves++
		}
		if rival >= score {
			halves++
		}
	}
	return 2 / float64(halves)
}
