package eval

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/parallel"
)

// regression minimises scikit-learn's default objective: the log loss summed over the training
// rows, plus half the squared weights, with a free intercept.
//
// Rotating or shifting the features does not move that minimum. So they are given on their
// principal axes, where scaling each weight by its axis makes the Hessian nearly round, and
// L-BFGS needs tens of steps instead of hundreds.
type regression struct {
	features kernel.Matrix
	labels   [][]int
	train    []int

	// classes gives the class of each output, and outputs the reverse, or -1.
	classes, outputs []int
	// fallback is predicted when no output is positive, unless it is -1.
	fallback int
	softmax  bool

	// weights has a row for each feature, then the intercepts, and a column for each output.
	weights kernel.Matrix
	// scales turns the optimiser's variables into rows of weights.
	scales []float64
}

const (
	// typicalCurvature stands for p(1-p) in the Hessian. Only the number of steps depends on it.
	typicalCurvature  = 0.02
	gradientTolerance = 1e-4
	maxIterations     = 1000
	// Large fits are summed in parts whose number does not depend on the cores, so neither does the answer.
	rowsPerPart, maxParts = 16384, 32
)

// newRegression has an output for each class seen in training, as scikit-learn does, except that
// two exclusive classes share one output.
func newRegression(examples *Examples, variances []float64, train []int) *regression {
	r := &regression{features: examples.Vectors, labels: examples.Labels, train: train, fallback: -1}
	seen := make([]bool, examples.Classes)
	for _, row := range train {
		for _, class := range r.labels[row] {
			seen[class] = true
		}
	}
	for class := range seen {
		if seen[class] {
			r.classes = append(r.classes, class)
		}
	}
	if r.softmax = !examples.MultiLabel && len(r.classes) > 2; !r.softmax && !examples.MultiLabel {
		r.fallback, r.classes = r.classes[0], r.classes[1:]
	}
	r.outputs = slices.Repeat([]int{-1}, examples.Classes)
	for output, class := range r.classes {
		r.outputs[class] = output
	}
	r.weights = kernel.NewMatrix(len(variances)+1, kernel.Pad(max(1, len(r.classes))))
	for _, variance := range variances {
		r.scales = append(r.scales, 1/math.Sqrt(typicalCurvature*variance+1/float64(len(train))))
	}
	r.scales = append(r.scales, 1/math.Sqrt(typicalCurvature))
	return r
}

func (r *regression) fit(ctx context.Context) {
	size := len(r.scales) * len(r.classes)
	if size == 0 {
		return
	}
	// The optimiser asks for the value and the gradient separately, and one pass gives both.
	var at []float64
	var value float64
	gradient := make([]float64, size)
	evaluate := func(x []float64) float64 {
		if !slices.Equal(x, at) {
			at, value = append(at[:0], x...), r.objective(ctx, x, gradient)
		}
		return value
	}
	problem := optimize.Problem{
		Func:   evaluate,
		Grad:   func(dst, x []float64) { evaluate(x); copy(dst, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	// A line search on rounding noise can go on for ever within one iteration.
	settings := &optimize.Settings{GradientThreshold: gradientTolerance, MajorIterations: maxIterations, FuncEvaluations: 4 * maxIterations}
	method := &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4, CurvatureFactor: 0.9}}
	// The objective is convex, so a line search fails only where float32 can tell no better
	// point from the best so far.
	if found, _ := optimize.Minimize(problem, make([]float64, size), settings, method); found != nil {
		r.setWeights(found.X)
	}
}

func (r *regression) setWeights(x []float64) {
	for feature, scale := range r.scales {
		for output := range r.classes {
			r.weights.Row(feature)[output] = float32(scale * x[feature*len(r.classes)+output])
		}
	}
}

// objective returns the objective for each training row at x, and writes its gradient.
func (r *regression) objective(ctx context.Context, x, gradient []float64) float64 {
	r.setWeights(x)
	parts := make([]lossSum, min(maxParts, 1+len(r.train)/rowsPerPart))
	if parallel.For(ctx, len(parts), func(i int) {
		low, high := parallel.Share(len(r.train), len(parts), i)
		parts[i] = r.sumLoss(r.train[low:high])
	}) != nil {
		return math.NaN()
	}
	total, rows := parts[0], float64(len(r.train))
	for _, part := range parts[1:] {
		total.loss += part.loss
		kernel.Axpy(total.byWeight.Data, 1, part.byWeight.Data)
		kernel.Axpy(total.byIntercept, 1, part.byIntercept)
	}
	for i := range x {
		feature, output := i/len(r.classes), i%len(r.classes)
		slope := float64(total.byIntercept[output])
		if feature < r.features.Cols {
			weight := r.scales[feature] * x[i]
			slope = float64(total.byWeight.Row(output)[feature]) + weight
			total.loss += weight * weight / 2
		}
		gradient[i] = r.scales[feature] * slope / rows
	}
	return total.loss / rows
}

// lossSum is the log loss of some rows, with its derivatives.
type lossSum struct {
	loss        float64
	byWeight    kernel.Matrix
	byIntercept []float32
}

func (r *regression) sumLoss(rows []int) lossSum {
	sum := lossSum{0, kernel.NewMatrix(len(r.classes), r.features.Cols), make([]float32, len(r.classes))}
	r.forBlocks(rows, func(rows []int, features, logits kernel.Matrix) {
		for i, row := range rows {
			residuals := logits.Row(i)
			for _, class := range r.labels[row] {
				if output := r.outputs[class]; output >= 0 {
					sum.loss -= float64(residuals[output])
				}
			}
			if r.softmax {
				sum.loss += toSoftmax(residuals)
			} else {
				sum.loss += toSigmoids(residuals)
			}
			for _, class := range r.labels[row] {
				if output := r.outputs[class]; output >= 0 {
					residuals[output]--
				}
			}
			for output, residual := range residuals {
				sum.byIntercept[output] += residual
			}
		}
		kernel.TransposeMulAdd(sum.byWeight, logits, features)
	})
	return sum
}

// forBlocks gives visit the features and logits of rows, a block at a time.
func (r *regression) forBlocks(rows []int, visit func(rows []int, features, logits kernel.Matrix)) {
	dim := r.features.Cols
	features, logits := kernel.NewMatrix(rowBlock, dim), kernel.NewMatrix(rowBlock, r.weights.Cols)
	for block := range slices.Chunk(rows, rowBlock) {
		x, z := features.RowRange(0, len(block)), logits.RowRange(0, len(block))
		for i, row := range block {
			copy(x.Row(i), r.features.Row(row))
			copy(z.Row(i), r.weights.Row(dim))
		}
		kernel.MulAdd(z, x, r.weights.RowRange(0, dim))
		visit(block, x, z.ColRange(0, len(r.classes)))
	}
}

// predict appends the classes that logits stand for.
func (r *regression) predict(classes []int, logits []float32) []int {
	if r.softmax {
		return append(classes, r.classes[slices.Index(logits, slices.Max(logits))])
	}
	for output, logit := range logits {
		if logit > 0 {
			classes = append(classes, r.classes[output])
		}
	}
	if len(classes) == 0 && r.fallback >= 0 {
		return append(classes, r.fallback)
	}
	return classes
}
