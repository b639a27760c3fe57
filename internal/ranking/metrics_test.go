package ranking

import (
	"math"
	"testing"

	"github.com/hetvec/hetvec/internal/rng"
)

func wantClose(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s = %v, want %v", name, got, want)
	}
}

func TestListScoresWorkedOut(t *testing.T) {
	scorer := newListScorer(3, 10)
	scorer.add([]uint32{5, 1, 2}, []uint32{1, 2})       // hits at ranks 2 and 3
	scorer.add([]uint32{7, 5, 9}, []uint32{3, 4, 7, 8}) // a hit at rank 1, and more wanted than k
	scorer.add([]uint32{5}, []uint32{0})                // a short list with no hit
	got, second := scorer.scores(), 1/math.Log2(3)

	wantClose(t, "precision", got.Precision, (2.0/3+1.0/3)/3)
	wantClose(t, "recall", got.Recall, (1+1.0/4)/3)
	wantClose(t, "F1", got.F1, 10.0/27)
	wantClose(t, "NDCG", got.NDCG, ((second+0.5)/(1+second)+1/(1+second+0.5))/3)
	wantClose(t, "MAP", got.MAP, ((1.0/2+2.0/3)/2+1.0/3)/3)
	wantClose(t, "MRR", got.MRR, (1.0/2+1)/3)
	wantClose(t, "distinct items", float64(got.DistinctItems), 5)
}

func TestNoHitsScoreZero(t *testing.T) {
	scorer := newListScorer(2, 3)
	scorer.add([]uint32{0, 1}, []uint32{2})
	if got := scorer.scores(); got != (ListScores{DistinctItems: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestAreasWorkedOut(t *testing.T) {
	roc, pr := areas([]float32{0.9, 0.2, 0.5}, []float32{0.5, 0.1, 0.7})
	wantClose(t, "AUC-ROC", roc, (3+1+1.5)/9)
	wantClose(t, "AUC-PR", pr, (1+2.0/4+3.0/5)/3)

	roc, pr = areas([]float32{1, 1}, []float32{1, 1})
	wantClose(t, "AUC-ROC of a constant", roc, 0.5)
	wantClose(t, "AUC-PR of a constant", pr, 0.5)
}

func TestAreasMatchCountingEveryPair(t *testing.T) {
	random := rng.New(1)
	draw := func() []float32 {
		scores := make([]float32, 1+random.Below(12))
		for i := range scores {
			scores[i] = float32(random.Below(6))
		}
		return scores
	}
	count := func(scores []float32, least float32) (n float64) {
		for _, score := range scores {
			if score >= least {
				n++
			}
		}
		return n
	}
	for range 500 {
		positives, negatives := draw(), draw()
		var wantROC, wantPR float64
		for _, score := range positives {
			wantROC += 1 - (count(negatives, score)+count(negatives, score+1))/2/float64(len(negatives))
			wantPR += count(positives, score) / (count(positives, score) + count(negatives, score))
		}
		roc, pr := areas(positives, negatives)
		wantClose(t, "AUC-ROC", roc, wantROC/float64(len(positives)))
		wantClose(t, "AUC-PR", pr, wantPR/float64(len(positives)))
	}
}

func TestReciprocalRankSplitsTies(t *testing.T) {
	wantClose(t, "best", reciprocalRank(3, []float32{1, 2}), 1)
	wantClose(t, "third", reciprocalRank(0, []float32{1, 2, -1}), 1.0/3)
	wantClose(t, "tied for ranks 2 to 4", reciprocalRank(1, []float32{1, 2, 1}), 1.0/3)
}
