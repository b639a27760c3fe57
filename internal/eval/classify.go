// Package eval scores vectors against labels.
package eval

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/parallel"
	"github.com/hetvec/hetvec/internal/result"
)

// Examples are labelled vectors.
type Examples struct {
	// Vectors is a copy, which scoring overwrites.
	Vectors kernel.Matrix
	// Labels lists each row's classes, which are below Classes.
	Labels     [][]int
	Classes    int
	MultiLabel bool
}

// NewExamples copies the given rows of vectors, whose classes labels lists.
func NewExamples(vectors kernel.Matrix, rows []int, labels [][]int) *Examples {
	e := &Examples{Vectors: kernel.NewMatrix(len(rows), vectors.Cols), Labels: labels}
	for i, row := range rows {
		copy(e.Vectors.Row(i), vectors.Row(row))
		e.Classes = max(e.Classes, slices.Max(labels[i])+1)
		e.MultiLabel = e.MultiLabel || len(labels[i]) > 1
	}
	return e
}

// singleLabelExamples has labels[row] for each row, leaving out negative labels and untrained rows.
func singleLabelExamples(vectors kernel.Matrix, labels []int) *Examples {
	var rows []int
	var kept [][]int
	for row, label := range labels {
		if label >= 0 && !result.IsZero(vectors.Row(row)) {
			rows, kept = append(rows, row), append(kept, labels[row:row+1])
		}
	}
	return NewExamples(vectors, rows, kept)
}

// MicroF1 is the mean Micro-F1 over five random splits that train on a share of the labels.
// labels[row] is a row's class, or negative for none. It is NaN if there are too few to split.
func MicroF1(vectors kernel.Matrix, labels []int, trainShare float64) float64 {
	scores, err := singleLabelExamples(vectors, labels).Classify(context.Background(), []float64{trainShare}, 5, 0)
	if err != nil {
		return math.NaN()
	}
	return scores[0].MicroF1
}

// Score is the F1 of logistic regression at one size of training set, as a mean over splits
// with its standard deviation.
type Score struct {
	Share      float64 `json:"share"`
	Train      int     `json:"train"`
	Test       int     `json:"test"`
	MicroF1    float64 `json:"micro_f1"`
	MicroF1Std float64 `json:"micro_f1_std"`
	MacroF1    float64 `json:"macro_f1"`
	MacroF1Std float64 `json:"macro_f1_std"`
}

const maxRepeats = 10_000

// Classify scores random splits, repeats of them for each training share.
func (e *Examples) Classify(ctx context.Context, shares []float64, repeats int, seed uint64) ([]Score, error) {
	count := len(e.Labels)
	if count < 2 {
		return nil, fault.BadInput("%d labelled nodes are too few to split", count)
	}
	if repeats > maxRepeats {
		return nil, fault.BadInput("%d repeats are above the limit of %d", repeats, maxRepeats)
	}
	scores := make([]Score, len(shares))
	for i, share := range shares {
		if !(share > 0 && share < 1) {
			return nil, fault.BadInput("a training share must be between 0 and 1, such as 0.8, but one is %v", share)
		}
		train := min(max(int(math.Round(share*float64(count))), 1), count-1)
		scores[i] = Score{Share: share, Train: train, Test: count - train}
	}
	variances := ToPrincipalAxes(e.Vectors)
	micro, macro := make([]float64, len(shares)*repeats), make([]float64, len(shares)*repeats)
	err := parallel.For(ctx, len(micro), func(job int) {
		order := rand.New(rand.NewPCG(seed, uint64(job%repeats))).Perm(count)
		train, test := partitionRows(count, func(row int) bool { return order[row] < scores[job/repeats].Train })
		micro[job], macro[job] = e.scoreSplit(ctx, variances, train, test)
	})
	for i := range scores {
		s := &scores[i]
		s.MicroF1, s.MicroF1Std = meanAndDeviation(micro[i*repeats:][:repeats])
		s.MacroF1, s.MacroF1Std = meanAndDeviation(macro[i*repeats:][:repeats])
	}
	return scores, err
}

// ClassifyFixed trains on the rows for which isTraining holds, and scores the others.
func (e *Examples) ClassifyFixed(ctx context.Context, isTraining func(row int) bool) (Score, error) {
	train, test := partitionRows(len(e.Labels), isTraining)
	if len(train) == 0 || len(test) == 0 {
		return Score{}, fault.BadInput("the split has %d training and %d test nodes with trained vectors, and needs some of each", len(train), len(test))
	}
	score := Score{Share: float64(len(train)) / float64(len(e.Labels)), Train: len(train), Test: len(test)}
	score.MicroF1, score.MacroF1 = e.scoreSplit(ctx, ToPrincipalAxes(e.Vectors), train, test)
	return score, ctx.Err()
}

// partitionRows keeps both sides ascending, so that a pass reads memory in order.
func partitionRows(count int, isFirst func(row int) bool) (first, second []int) {
	for row := range count {
		if isFirst(row) {
			first = append(first, row)
		} else {
			second = append(second, row)
		}
	}
	return first, second
}

func meanAndDeviation(values []float64) (mean, deviation float64) {
	if len(values) == 1 {
		return values[0], 0
	}
	return stat.PopMeanStdDev(values, nil)
}

func (e *Examples) scoreSplit(ctx context.Context, variances []float64, train, test []int) (micro, macro float64) {
	model := newRegression(e, variances, train)
	if model.fit(ctx); ctx.Err() != nil {
		return 0, 0
	}
	counts := make(classCounts, e.Classes)
	var predicted []int
	model.forBlocks(test, func(rows []int, _, logits kernel.Matrix) {
		for i, row := range rows {
			predicted = model.predict(predicted[:0], logits.Row(i))
			counts.add(e.Labels[row], predicted)
		}
	})
	return counts.f1(e.MultiLabel)
}

// classCounts has, for each class, its correct predictions and its predictions plus true labels.
type classCounts []struct{ correct, mentions float64 }

func (c classCounts) add(truth, predicted []int) {
	for _, class := range truth {
		c[class].mentions++
	}
	for _, class := range predicted {
		c[class].mentions++
		if slices.Contains(truth, class) {
			c[class].correct++
		}
	}
}

// f1 follows scikit-learn, whose macro average leaves out a class that was neither true nor
// predicted, unless nodes have several labels.
func (c classCounts) f1(multiLabel bool) (micro, macro float64) {
	var correct, mentions, classes float64
	for _, class := range c {
		correct, mentions = correct+class.correct, mentions+class.mentions
		macro += 2 * class.correct / max(class.mentions, 1)
		if multiLabel || class.mentions > 0 {
			classes++
		}
	}
	return 2 * correct / mentions, macro / classes
}
