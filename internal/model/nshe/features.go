package nshe

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/graph"
)

// featureScale makes a type's features independent of their units. It centres each column and
// divides it by its range, which unlike its deviation does not inflate a rare word. Then it
// scales all alike, so that a node's features weigh as much as its deepwalk row on average.
type featureScale struct {
	kind           *graph.Type
	centre, factor []float32
}

func newFeatureScale(kind *graph.Type, length float32) featureScale {
	width := kind.FeatureWidth
	s := featureScale{kind, make([]float32, width), make([]float32, width)}
	if len(kind.Features) == 0 {
		return s
	}
	// Sums are taken about the first row, so that a large offset does not cancel their digits.
	first, count := kind.Features[:width], float64(kind.Count)
	columns := make([]struct{ low, high, sum, squares float64 }, width)
	for row := range slices.Chunk(kind.Features, width) {
		for j := range columns {
			c, value := &columns[j], float64(row[j])-float64(first[j])
			c.low, c.high = min(c.low, value), max(c.high, value)
			c.sum += value
			c.squares += value * value
		}
	}
	variance := 0.0
	for _, c := range columns {
		if span := c.high - c.low; span > 0 {
			variance += (c.squares - c.sum*c.sum/count) / (count * span * span)
		}
	}
	for j, c := range columns {
		s.centre[j] = float32(float64(first[j]) + c.sum/count)
		if span := c.high - c.low; span > 0 {
			s.factor[j] = float32(min(float64(length)/(span*math.Sqrt(variance)), math.MaxFloat32))
		}
	}
	return s
}

// write puts node's scaled features in dst.
func (s featureScale) write(dst []float32, node uint32) {
	row := s.kind.Features[int(node-s.kind.First)*len(dst):]
	for j := range dst {
		dst[j] = (row[j] - s.centre[j]) * s.factor[j]
	}
}
