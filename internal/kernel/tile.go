package kernel

// TileCentres is the number of centre rows in a tile. A tile's targets come in multiples
// of it too.
const TileCentres = 4

// How far ahead of the tile in hand rows are prefetched: about two tiles.
const (
	centresAhead = 2 * TileCentres
	targetsAhead = 56
)

// Tiles is a queue of logistic gradient steps. A tile pairs each of its centres with each of
// its targets, which makes it three small matrix products where pair-at-a-time training
// would wait on memory.
type Tiles struct {
	Tiles []Tile
	// Centres has TileCentres rows for each tile, and Targets each tile's Count in turn.
	Centres, Targets []uint32
	// Weights has, for a target, one weight w for each centre. With s the pair's dot
	// product, the pair's loss is |w| ln(1 + exp(-s)) if w > 0, and |w| ln(1 + exp(s)) if not.
	Weights [][TileCentres]float32

	current tile
}

// Tile has Count targets, a positive multiple of TileCentres, whose weights begin at
// Weights[FirstWeight]. Tiles may share weights.
type Tile struct{ Count, FirstWeight uint32 }

// tile is the arguments of the three tile routines. The assembly reads past the length of
// centres and targets to prefetch.
type tile struct {
	centreData, targetData []float32
	width                  int
	centres, targets       []uint32
	weights                [][TileCentres]float32
	// scores holds the dot products, and then the gradients that replace them.
	scores []float32
	rate   float32
}

// Train takes one step for each tile, in order, then empties the queue and returns the sum of
// the losses. The matrices must have one Stride, a multiple of Lanes. Row numbers are trusted.
func (q *Tiles) Train(centres, targets Matrix, rate float32) float64 {
	mustMatch(centres.Stride == targets.Stride && centres.Stride%Lanes == 0 && centres.Stride > 0)
	mustMatch(len(q.Centres) == TileCentres*len(q.Tiles))
	q.Centres = append(q.Centres, make([]uint32, centresAhead)...)
	q.Targets = append(q.Targets, make([]uint32, targetsAhead)...)

	t := &q.current
	t.centreData, t.targetData, t.width, t.rate = centres.Data, targets.Data, centres.Stride, rate
	loss, begin := 0.0, 0
	for i, next := range q.Tiles {
		mustMatch(next.Count > 0 && next.Count%TileCentres == 0)
		end := begin + int(next.Count)
		t.centres, t.targets = q.Centres[i*TileCentres:][:TileCentres], q.Targets[begin:end]
		t.weights = q.Weights[next.FirstWeight:][:next.Count]
		if size := TileCentres * len(t.targets); len(t.scores) < size {
			t.scores = make([]float32, max(size, 256))
		}
		active.tileScores(t)
		loss += float64(active.tileGradients(t))
		active.tileUpdate(t)
		begin = end
	}
	q.Centres, q.Tiles, q.Targets, q.Weights = q.Centres[:0], q.Tiles[:0], q.Targets[:0], q.Weights[:0]
	return loss
}
