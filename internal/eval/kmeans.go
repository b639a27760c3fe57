package eval

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

// kMeans clusters points of length 1.
type kMeans struct {
	points  kernel.Matrix
	centres kernel.Matrix
	// clusters is each point's nearest centre, and inertia the sum of squared distances to it.
	clusters []int
	inertia  float64
}

const maxLloydSteps = 300

// newKMeans runs from one k-means++ start until the centres move, in sum of squares, by
// no more than tolerance.
func newKMeans(ctx context.Context, points kernel.Matrix, k int, tolerance float64, random rng.Stream) *kMeans {
	m := &kMeans{points: points, centres: kernel.NewMatrix(k, points.Cols), clusters: slices.Repeat([]int{-1}, points.Rows)}
	m.seed(ctx, &random)
	sums, sizes := kernel.NewMatrix(k, points.Cols), make([]int, k)
	m.assign(sums, sizes)
	for step, shift := 0, math.Inf(1); step < maxLloydSteps && shift > tolerance && ctx.Err() == nil; step++ {
		shift = m.moveCentres(sums, sizes)
		m.assign(sums, sizes)
	}
	return m
}

// forDistances gives visit each point's squared distances to the rows of centres.
func (m *kMeans) forDistances(centres kernel.Matrix, visit func(point int, distances []float32)) {
	columns := kernel.NewMatrix(centres.Cols, kernel.Pad(centres.Rows))
	kernel.Transpose(columns.ColRange(0, centres.Rows), centres)
	kernel.Scale(columns.Data, -2)
	lengths := make([]float32, columns.Cols)
	for c := range centres.Rows {
		lengths[c] = 1 + kernel.Dot(centres.Row(c), centres.Row(c))
	}
	start, distances := slices.Repeat(lengths, rowBlock), kernel.NewMatrix(rowBlock, columns.Cols)
	for low := 0; low < m.points.Rows; low += rowBlock {
		block := m.points.RowRange(low, min(low+rowBlock, m.points.Rows))
		copy(distances.Data, start)
		kernel.MulAdd(distances.RowRange(0, block.Rows), block, columns)
		for i := range block.Rows {
			visit(low+i, distances.Row(i)[:centres.Rows])
		}
	}
}

// seed is greedy k-means++: each centre is the best of a few points drawn in proportion to their
// squared distance from the centres before it.
func (m *kMeans) seed(ctx context.Context, random *rng.Stream) {
	count := m.points.Rows
	const farthest = 4
	nearest, cumulative := slices.Repeat([]float32{farthest}, count), make([]float64, count)
	trials := kernel.NewMatrix(2+int(math.Log(float64(m.centres.Rows))), m.points.Cols)
	nearestWith := kernel.NewMatrix(trials.Rows, count)
	for c := 0; c < m.centres.Rows && ctx.Err() == nil; c++ {
		total := 0.0
		for point, distance := range nearest {
			total += float64(distance)
			cumulative[point] = total
		}
		for trial := range trials.Rows {
			copy(trials.Row(trial), m.points.Row(sort.SearchFloat64s(cumulative, total*float64(random.Float32()))))
		}
		inertias := make([]float64, trials.Rows)
		m.forDistances(trials, func(point int, distances []float32) {
			for trial, distance := range distances {
				distance = max(0, min(distance, nearest[point]))
				nearestWith.Data[trial*count+point] = distance
				inertias[trial] += float64(distance)
			}
		})
		chosen := 0 // the first centre is not chosen greedily, which would make every start alike
		if c > 0 {
			chosen = indexOfLeast(inertias)
		}
		copy(m.centres.Row(c), trials.Row(chosen))
		copy(nearest, nearestWith.Row(chosen))
	}
}

// assign moves each point to its nearest centre, keeping the sum and size of each cluster.
func (m *kMeans) assign(sums kernel.Matrix, sizes []int) {
	m.inertia = 0
	m.forDistances(m.centres, func(point int, distances []float32) {
		from, to := m.clusters[point], indexOfLeast(distances)
		m.inertia += float64(distances[to])
		if from == to {
			return
		}
		if from >= 0 {
			kernel.Axpy(sums.Row(from), -1, m.points.Row(point))
			sizes[from]--
		}
		kernel.Axpy(sums.Row(to), 1, m.points.Row(point))
		sizes[to]++
		m.clusters[point] = to
	})
}

// moveCentres returns the sum of the squared moves. An empty cluster's centre stays.
func (m *kMeans) moveCentres(sums kernel.Matrix, sizes []int) (shift float64) {
	move := make([]float32, sums.Cols)
	for c, size := range sizes {
		if size > 0 {
			copy(move, m.centres.Row(c))
			kernel.Blend(move, -1, sums.Row(c), 1/float32(size))
			kernel.Axpy(m.centres.Row(c), 1, move)
			shift += float64(kernel.Dot(move, move))
		}
	}
	return shift
}

func indexOfLeast[T float32 | float64](values []T) int {
	index, least := 0, values[0]
	for i, v := range values {
		if v < least {
			index, least = i, v
		}
	}
	return index
}
