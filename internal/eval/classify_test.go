package eval

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

// scatteredExamples is 600 correlated, off-centre vectors that overlap by class. It uses only
// whole numbers and division, so that the same values can be handed to scikit-learn.
func scatteredExamples(classesOf func(row int) []int) *Examples {
	const count, dim = 600, 10
	vectors, state := kernel.NewMatrix(count, dim), 1
	rows, labels := make([]int, count), make([][]int, count)
	for row := range count {
		rows[row], labels[row] = row, classesOf(row)
		previous := 0
		for j := range dim {
			state = state * 48271 % 2147483647
			previous = previous/2 + state%1000
			vectors.Row(row)[j] = float32(previous) / 512
		}
		for _, class := range labels[row] {
			vectors.Row(row)[2*class] += 1.25
		}
	}
	return NewExamples(vectors, rows, labels)
}

func unevenClasses(row int) []int { return []int{[]int{0, 0, 0, 1, 1, 2, 3}[row%7]} }

// The wanted values are those of scikit-learn 1.2.1: LogisticRegression(), inside
// OneVsRestClassifier for several labels, trained on the first 200 rows.
func TestScoresEqualScikitLearns(t *testing.T) {
	for _, c := range []struct {
		name         string
		classesOf    func(row int) []int
		micro, macro float64
	}{
		{"four classes", unevenClasses, 0.9100000, 0.8905842},
		{"two classes", func(row int) []int { return []int{row % 3 / 2} }, 0.9650000, 0.9604251},
		{"a class unseen in training", func(row int) []int { return []int{max(row%3, row/550*4)} }, 0.8150000, 0.6521937},
		{"several labels", func(row int) []int { return slices.Compact([]int{row % 2, row % 5}) }, 0.8842559, 0.8371903},
	} {
		score, err := scatteredExamples(c.classesOf).ClassifyFixed(t.Context(), func(row int) bool { return row < 200 })
		if err != nil || math.Abs(score.MicroF1-c.micro) > 1e-6 || math.Abs(score.MacroF1-c.macro) > 1e-6 {
			t.Errorf("%s: got %+v, %v; want %v and %v", c.name, score, err, c.micro, c.macro)
		}
	}
}

// The wanted values are those of KMeans(2, n_init=10) on the normalized vectors.
func TestClusteringEqualsScikitLearns(t *testing.T) {
	got, err := scatteredExamples(func(row int) []int { return []int{row % 3 / 2} }).Cluster(t.Context(), 0)
	if err != nil || got.Clusters != 2 || math.Abs(got.NMI-0.7233) > 0.02 || math.Abs(got.Inertia-49.4841) > 0.01 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSkippingByMarginLeavesEveryPointAtItsNearestCentre(t *testing.T) {
	points := scatteredExamples(unevenClasses).Vectors
	ToUnitLength(points)
	m := newKMeans(t.Context(), points, 7, 0, rng.New(1))
	clear(m.margins)
	m.forDistances(m.centres, func(point int, distances []float32) {
		if distances[m.clusters[point]] > slices.Min(distances)+1e-6 {
			t.Errorf("point %d is in cluster %d, at distances %v", point, m.clusters[point], distances)
		}
	})
}

func TestDecayIsTheExponential(t *testing.T) {
	for gap := float32(0); gap < maxGap; gap += 0.00173 {
		if ratio := float64(decay(gap)) / math.Exp(-float64(gap)); math.Abs(ratio-1) > 3e-7 {
			t.Fatalf("at %v the ratio is %v", gap, ratio)
		}
	}
}

func TestNormalizedMutualInformation(t *testing.T) {
	a := []int{0, 0, 1, 1}
	for want, b := range map[float64][]int{1: {5, 5, 2, 2}, 0: {0, 1, 0, 1}, 0.8: {0, 0, 1, 2}} {
		if got := normalizedMutualInformation(a, b); math.Abs(got-want) > 1e-12 {
			t.Errorf("%v against %v is %v, want %v", a, b, got, want)
		}
	}
}

func TestScoresDependOnTheSeedButNotOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	scores := func(cores int, seed uint64) []Score {
		runtime.GOMAXPROCS(cores)
		scores, err := scatteredExamples(unevenClasses).Classify(t.Context(), []float64{0.001, 0.05, 0.8}, 3, seed)
		if err != nil {
			t.Fatal(err)
		}
		return scores
	}
	first := scores(1, 0)
	if !slices.Equal(first, scores(4, 0)) || slices.Equal(first, scores(1, 1)) {
		t.Error("the scores follow the cores, or ignore the seed")
	}
	if first[0].Train != 1 || first[2].Train != 480 || first[0].MicroF1 >= first[1].MicroF1 || first[1].MicroF1 >= first[2].MicroF1 {
		t.Errorf("more training should score higher: %+v", first)
	}
}

func TestMicroF1LeavesOutUntrainedAndUnlabelledRows(t *testing.T) {
	vectors, labels := kernel.NewMatrix(200, 2), make([]int, 200)
	for row := range 100 {
		labels[row], labels[100+row] = row%2, row%2
		vectors.Row(row)[row%2] = 5
	}
	labels[0] = -1
	if got := MicroF1(vectors, labels, 0.5); got != 1 {
		t.Errorf("Micro-F1 is %v", got)
	}
}

func TestIdenticalVectorsScoreChance(t *testing.T) {
	vectors := kernel.View(slices.Repeat([]float32{1}, 90*4), 90, 4)
	labels := slices.Repeat([]int{0, 1, 2}, 30)
	clustering, err := singleLabelExamples(vectors, labels).Cluster(t.Context(), 0)
	if f1 := MicroF1(vectors, labels, 0.5); err != nil || clustering.NMI > 1e-9 || !(f1 < 0.34) {
		t.Errorf("Micro-F1 %v, %+v, %v", f1, clustering, err)
	}
}

func TestClassifyRefusesBadSharesAndStopsWhenCancelled(t *testing.T) {
	for _, share := range []float64{0, 1, 80, math.NaN()} {
		if _, err := scatteredExamples(unevenClasses).Classify(t.Context(), []float64{share}, 1, 0); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("share %v: %v", share, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := scatteredExamples(unevenClasses).ClassifyFixed(ctx, func(row int) bool { return row < 200 }); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}
