package eval

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/parallel"
	"github.com/hetvec/hetvec/internal/rng"
)

// Clustering is how well k-means recovers the classes.
type Clustering struct {
	Clusters int     `json:"clusters"`
	NMI      float64 `json:"nmi"`
	// Inertia is the sum of squared distances from the vectors to their centres.
	Inertia float64 `json:"inertia"`
}

// KMeansStarts is how many times k-means is run. The run with the least inertia is scored.
const KMeansStarts = 10

// Cluster scales the vectors to length 1, and splits them into as many clusters as there are
// classes. Each example counts under its first label.
func (e *Examples) Cluster(ctx context.Context, seed uint64) (Clustering, error) {
	classes := make([]int, len(e.Labels))
	for row, labels := range e.Labels {
		classes[row] = labels[0]
	}
	k := len(slices.Compact(slices.Sorted(slices.Values(classes))))
	if k < 2 {
		return Clustering{}, fault.BadInput("clustering needs nodes of at least two classes, and there are %d", k)
	}
	ToUnitLength(e.Vectors)
	const relativeTolerance = 1e-4 // scikit-learn's
	tolerance := relativeTolerance * unitVariance(e.Vectors)
	runs := make([]*kMeans, KMeansStarts)
	if err := parallel.For(ctx, len(runs), func(start int) {
		runs[start] = newKMeans(ctx, e.Vectors, k, tolerance, rng.New(seed, uint64(start)))
	}); err != nil {
		return Clustering{}, err
	}
	best := slices.MinFunc(runs, func(a, b *kMeans) int { return cmp.Compare(a.inertia(), b.inertia()) })
	return Clustering{k, normalizedMutualInformation(classes, best.clusters), best.inertia()}, nil
}

// ToUnitLength scales each row, unless it is all zeros, to length 1.
func ToUnitLength(vectors kernel.Matrix) {
	for i := range vectors.Rows {
		if row := vectors.Row(i); kernel.Dot(row, row) > 0 {
			kernel.Scale(row, float32(1/math.Sqrt(float64(kernel.Dot(row, row)))))
		}
	}
}

// unitVariance is the mean variance of the columns, for rows of length 1.
func unitVariance(x kernel.Matrix) float64 {
	mean := meanRow(x)
	return max(0, 1-float64(kernel.Dot(mean, mean))) / float64(x.Cols)
}

// normalizedMutualInformation divides by the arithmetic mean of the two entropies.
func normalizedMutualInformation(a, b []int) float64 {
	width := slices.Max(b) + 1
	joint := make([]int, len(a))
	for i := range joint {
		joint[i] = a[i]*width + b[i]
	}
	apart := entropy(a) + entropy(b)
	return max(0, 2*(apart-entropy(joint))/apart)
}

func entropy(values []int) (sum float64) {
	counts := make(map[int]int)
	for _, v := range values {
		counts[v]++
	}
	for _, count := range slices.Sorted(maps.Values(counts)) { // sorted, so that rounding repeats
		p := float64(count) / float64(len(values))
		sum -= p * math.Log(p)
	}
	return sum
}
