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
	// clusters is each point's nearest centre. sums and sizes add up each cluster's points.
	clusters []int
	sums     kernel.Matrix
	sizes    []int
	// margins[point] is at most how much farther the second nearest centre is than the nearest.
	// While it is positive the point stays put, and need not be measured (Hamerly, 2010).
	margins []float32
}

const (
	maxLloydSteps = 300
	// farthest is the largest squared distance within the unit ball.
	farthest = 4
)

// newKMeans runs from one k-means++ start until the centres move, in sum of squares, by
// no more than tolerance.
func newKMeans(ctx context.Context, points kernel.Matrix, k int, tolerance float64, random rng.Stream) *kMeans {
	m := &kMeans{
		points: points, centres: kernel.NewMatrix(k, points.Cols), clusters: slices.Repeat([]int{-1}, points.Rows),
		sums: kernel.NewMatrix(k, points.Cols), sizes: make([]int, k), margins: make([]float32, points.Rows),
	}
	m.seed(ctx, &random)
	m.assign()
	for step, shift := 0, math.Inf(1); step < maxLloydSteps && shift > tolerance && ctx.Err() == nil; step++ {
		shift = m.moveCentres()
		m.assign()
	}
	return m
}

// forDistances gives visit the squared distances to the rows of centres from each point that has no margin.
func (m *kMeans) forDistances(centres kernel.Matrix, visit func(point int, distances []float32)) {
	columns := kernel.NewMatrix(centres.Cols, kernel.Pad(centres.Rows))
	kernel.Transpose(columns.ColRange(0, centres.Rows), centres)
	kernel.Scale(columns.Data, -2)
	lengths := make([]float32, columns.Cols)
	for c := range centres.Rows {
		lengths[c] = 1 + kernel.Dot(centres.Row(c), centres.Row(c))
	}
	start, distances := slices.Repeat(lengths, rowBlock), kernel.NewMatrix(rowBlock, columns.Cols)
	gathered, block := kernel.NewMatrix(rowBlock, centres.Cols), make([]int, 0, rowBlock)
	for next := 0; next < m.points.Rows; {
		for block = block[:0]; next < m.points.Rows && len(block) < rowBlock; next++ {
			if m.margins[next] <= 0 {
				copy(gathered.Row(len(block)), m.points.Row(next))
				block = append(block, next)
			}
		}
		copy(distances.Data, start)
		kernel.MulAdd(distances, gathered, columns)
		for i, point := range block {
			visit(point, distances.Row(i)[:centres.Rows])
		}
	}
}

// seed is greedy k-means++: each centre is the best of a few points drawn in proportion to their
// squared distance from the centres before it.
func (m *kMeans) seed(ctx context.Context, random *rng.Stream) {
	count := m.points.Rows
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

func (m *kMeans) assign() {
	m.forDistances(m.centres, func(point int, distances []float32) {
		from, to := m.clusters[point], indexOfLeast(distances)
		nearest := distances[to]
		distances[to] = farthest
		m.margins[point] = root(distances[indexOfLeast(distances)]) - root(nearest)
		if from == to {
			return
		}
		if from >= 0 {
			kernel.Axpy(m.sums.Row(from), -1, m.points.Row(point))
			m.sizes[from]--
		}
		kernel.Axpy(m.sums.Row(to), 1, m.points.Row(point))
		m.sizes[to]++
		m.clusters[point] = to
	})
}

// moveCentres returns the sum of the squared moves. An empty cluster's centre stays.
func (m *kMeans) moveCentres() (shift float64) {
	move, moved := make([]float32, m.sums.Cols), make([]float32, len(m.sizes))
	for c, size := range m.sizes {
		if size > 0 {
			copy(move, m.centres.Row(c))
			kernel.Blend(move, -1, m.sums.Row(c), 1/float32(size))
			kernel.Axpy(m.centres.Row(c), 1, move)
			moved[c] = root(kernel.Dot(move, move))
			shift += float64(moved[c] * moved[c])
		}
	}
	most := slices.Max(moved)
	for point, c := range m.clusters {
		m.margins[point] -= moved[c] + most
	}
	return shift
}

// inertia is the sum of squared distances from the points to the means of their clusters.
func (m *kMeans) inertia() float64 {
	inertia := float64(m.points.Rows)
	for c, size := range m.sizes {
		if size > 0 {
			inertia -= float64(kernel.Dot(m.sums.Row(c), m.sums.Row(c))) / float64(size)
		}
	}
	return max(0, inertia)
}

func root(squared float32) float32 { return float32(math.Sqrt(float64(max(squared, 0)))) }

func indexOfLeast[T float32 | float64](values []T) int {
	index, least := 0, values[0]
	for i, v := range values {
		if v < least {
			index, least = i, v
		}
	}
	return index
}
