package report

import (
	"context"
	"math"

	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

type position struct{ x, y float32 }

// link ties a point to one of its nearest neighbours.
type link struct{ from, to int32 }

const (
	layoutNeighbours = 10
	layoutEpochs     = 150
	layoutNegatives  = 6
	initialSpread    = 5
	maxStep          = 4
)

// layOut places points in the plane so that linked ones are close. Like LargeVis and UMAP it
// pulls neighbours together and pushes random pairs apart, under the similarity 1/(1+d²).
// It overwrites vectors.
func layOut(ctx context.Context, vectors kernel.Matrix, links []link, random *rng.Stream) []position {
	positions := principalPositions(vectors, random)
	for epoch := 0; epoch < layoutEpochs && ctx.Err() == nil; epoch++ {
		rate := 1 - float32(epoch)/layoutEpochs
		for _, l := range links {
			from, to := positions[l.from], &positions[l.to]
			dx, dy := from.x-to.x, from.y-to.y
			pull := rate / (1 + dx*dx + dy*dy)
			to.x, to.y = to.x+pull*dx, to.y+pull*dy
			from.x, from.y = from.x-pull*dx, from.y-pull*dy

			var push position
			for range layoutNegatives {
				other := positions[random.Below(uint32(len(positions)))]
				dx, dy := from.x-other.x, from.y-other.y
				squared := dx*dx + dy*dy
				// The offset keeps a push below maxStep, however close the pair.
				strength := 2 / ((1.0/(maxStep*maxStep) + squared) * (1 + squared))
				push.x, push.y = push.x+strength*dx, push.y+strength*dy
			}
			positions[l.from] = position{from.x + rate*push.x, from.y + rate*push.y}
		}
	}
	return positions
}

// principalPositions starts from the two principal axes, which fixes the map's overall shape.
// A little noise separates equal vectors.
func principalPositions(vectors kernel.Matrix, random *rng.Stream) []position {
	eval.ToUnitLength(vectors)
	variances := eval.ToPrincipalAxes(vectors)
	scale := float32(initialSpread / math.Sqrt(variances[0]+1e-12))
	positions := make([]position, vectors.Rows)
	for i := range positions {
		var axes [2]float32
		copy(axes[:], vectors.Row(i))
		positions[i] = position{scale*axes[0] + random.Float32()/100, scale*axes[1] + random.Float32()/100}
	}
	return positions
}
