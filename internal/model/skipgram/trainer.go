package skipgram

import (
	"slices"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/sgns"
	"github.com/hetvec/hetvec/internal/rng"
)

const (
	centres = kernel.TileCentres
	// tilesPerDraw consecutive tiles share one set of negatives.
	tilesPerDraw = 2
)

// trainer cuts a batch of walks into tiles. A context at distance d has the weight
// (window-d+1)/window, the expectation of word2vec's randomly shrunk window. A centre's
// negatives share --negatives times the weight of its contexts. The expected gradient is
// therefore that of training pair by pair.
type trainer struct {
	block *model.Block
	queue *sgns.Queue
	noise noise
	// copies is nil if no other thread shares the block.
	copies *hubCopies
	terms  float64
	// afterInner says that the last tile in the queue has the inner weights.
	afterInner bool

	window    int
	negatives float32
	// maxRate caps what a cluster adds to the rate that the user chose.
	maxRate float32
	// inner is the weights of a tile whose windows all lie inside one walk, and innerSum
	// their sum for each centre.
	inner    []sgns.Pair
	innerSum sgns.Pair

	// slots gives the class of each of a tile's negatives, and slotShare, by class, the
	// weight of one of them for each unit of context weight.
	slots     []uint32
	slotShare []float32

	sources     []source
	drawn       []uint32
	classes     []uint32
	classWeight []sgns.Pair
}

func newTrainers(block *model.Block, noise noise, s *config.Settings, threads int) []model.Trainer {
	trainers := make([]model.Trainer, threads)
	for i := range trainers {
		t := newTrainer(block, noise, s)
		if threads > 1 {
			t.copies = newHubCopies(block, noise.hubs, i, threads)
		}
		trainers[i] = t.train
	}
	return trainers
}

func newTrainer(block *model.Block, noise noise, s *config.Settings) *trainer {
	t := &trainer{
		block: block, queue: sgns.NewQueue(block, model.Embedding, model.Context), noise: noise,
		window: s.Window, negatives: float32(s.Negatives), maxRate: float32(max(s.Rate, stableRate(s, hubShare(noise.hubs)))),
		inner:     make([]sgns.Pair, centres+2*s.Window),
		slotShare: make([]float32, len(noise.classes)), classWeight: make([]sgns.Pair, len(noise.classes)),
	}
	for i := range centres {
		for distance := 1; distance <= s.Window; distance++ {
			weight := float32(s.Window-distance+1) / float32(s.Window)
			t.inner[s.Window+i-distance][i], t.inner[s.Window+i+distance][i] = weight, weight
			t.innerSum[i] += 2 * weight
		}
	}
	// Fewer than twice --negatives costs quality. Any that would be padding come free.
	shared := 2 * s.Negatives
	t.slots = noise.allot(shared + (len(t.inner)+shared)%centres)
	for _, class := range t.slots {
		t.slotShare[class]++
	}
	for class, slots := range t.slotShare {
		t.slotShare[class] = -t.negatives / max(slots, 1)
	}
	return t
}

// span is the positions in a batch of one walk.
type span struct{ begin, end int }

func (t *trainer) train(batch *model.Batch, rate float32) model.Stats {
	rows := batch.Nodes
	if len(rows) == 0 || len(t.slots) == 0 {
		return model.Stats{}
	}
	rate, t.terms, t.afterInner = min(rate, t.maxRate), 0, false
	t.drawNegatives(batch)
	t.classify(rows)
	var loss float64
	if t.copies == nil {
		loss = t.trainTiles(rows, batch.Shape, t.drawn, rate)
	} else {
		ownRows, ownDrawn := t.copies.borrow(rows, t.drawn)
		loss = t.trainTiles(ownRows, batch.Shape, ownDrawn, rate)
		t.copies.giveBack(rate * float32(t.terms) * (1 + t.negatives))
	}
	if t.block.Mass[model.Embedding] != nil {
		t.addMass(t.block.Mass, rows, rate)
	}
	return model.Stats{Tokens: int64(len(rows)), Loss: loss, Terms: t.terms}
}

func (t *trainer) trainTiles(rows, lengths, drawn []uint32, rate float32) (loss float64) {
	var walk span
	for tile := 0; tile*centres < len(rows); tile++ {
		first, negatives := tile*centres, drawn[tile/tilesPerDraw*len(t.slots):][:len(t.slots)]
		if t.repeatTile(rows, first, walk, negatives) {
			continue
		}
		if t.queue.Full() {
			loss += t.queue.Train(rate)
		}
		// A tile runs on into the next walk, so that short walks fill it too.
		var walks [centres]span
		for i := range min(centres, len(rows)-first) {
			if first+i == walk.end {
				walk, lengths = span{walk.end, walk.end + int(lengths[0])}, lengths[1:]
			}
			walks[i] = walk
		}
		t.addTile(rows, first, &walks, negatives)
	}
	return loss + t.queue.Train(rate)
}

// drawNegatives draws for the whole batch at once. The draws of one cursor go to tiles far
// apart, so that those of any one tile are independent.
func (t *trainer) drawNegatives(batch *model.Batch) {
	const drawsPerCursor = 16
	random, sets := batch.Random, (len(batch.Nodes)-1)/(tilesPerDraw*centres)+1
	t.sources = t.sources[:0]
	for range (sets-1)/drawsPerCursor + 1 {
		for _, class := range t.slots {
			c := &t.noise.classes[class]
			t.sources = append(t.sources, source{c.table.Cursor(&random), c.first})
		}
	}
	t.drawn = slices.Grow(t.drawn[:0], sets*len(t.slots))[:sets*len(t.slots)]
	for part := range slices.Chunk(t.drawn, len(t.sources)) {
		sources := t.sources[:len(part)]
		for i := range part {
			part[i] = sources[i].first + sources[i].Next(uint32(random.Uint64()))
		}
	}
	batch.Random = random
}

// source yields negatives of the class that begins at row first.
type source struct {
	rng.Cursor
	first uint32
}

func (t *trainer) classify(rows []uint32) {
	if len(t.noise.classes) == 1 {
		return
	}
	t.classes = t.classes[:0]
	for _, row := range rows {
		t.classes = append(t.classes, t.noise.classOf(row))
	}
}

// repeatTile queues a tile if it has the weights of the one before, as most do.
func (t *trainer) repeatTile(rows []uint32, first int, walk span, negatives []uint32) bool {
	low, high := first-t.window, first+centres+t.window
	if !t.afterInner || high > walk.end || len(t.classes) > 0 && !slices.Equal(t.classes[low:high], t.classes[low-centres:high-centres]) {
		return false
	}
	targets := t.queue.Repeat([centres]uint32(rows[first:]), high-low+len(negatives))
	copy(targets[copy(targets, rows[low:high]):], negatives)
	t.terms += centres * float64(t.innerSum[0])
	return true
}

// addTile queues the centres from position first on. walks is empty for any past the end.
func (t *trainer) addTile(rows []uint32, first int, walks *[centres]span, negatives []uint32) {
	last := min(first+centres, len(rows)) - 1
	low, high := max(first-t.window, walks[0].begin), min(last+t.window+1, walks[last-first].end)
	targets, weights := t.queue.Add(
		[centres]uint32{rows[first], rows[min(first+1, last)], rows[min(first+2, last)], rows[last]}, high-low+len(negatives))
	copy(targets[copy(targets, rows[low:high]):], negatives)
	contexts := weights[:high-low]
	copy(contexts, t.inner[low-(first-t.window):])

	sum := t.innerSum
	if t.afterInner = len(contexts) == len(t.inner) && walks[0] == walks[centres-1]; !t.afterInner {
		sum = cutAtWalkEnds(contexts, low, walks)
	}
	t.terms += float64(sum[0] + sum[1] + sum[2] + sum[3])

	if t.classWeight[0] = sum; len(t.classWeight) > 1 {
		clear(t.classWeight)
		for j, class := range t.classes[low:high] {
			total, weight := &t.classWeight[class], &contexts[j]
			total[0], total[1], total[2], total[3] = total[0]+weight[0], total[1]+weight[1], total[2]+weight[2], total[3]+weight[3]
		}
	}
	weights = weights[len(contexts):]
	for j, class := range t.slots {
		total, share, weight := &t.classWeight[class], t.slotShare[class], &weights[j]
		weight[0], weight[1], weight[2], weight[3] = share*total[0], share*total[1], share*total[2], share*total[3]
	}
}

// cutAtWalkEnds zeroes the pairs that are not in one walk, and sums the rest by centre.
func cutAtWalkEnds(contexts []sgns.Pair, low int, walks *[centres]span) sgns.Pair {
	for i, walk := range walks {
		for j := range min(walk.begin-low, len(contexts)) {
			contexts[j][i] = 0
		}
		for j := max(walk.end-low, 0); j < len(contexts); j++ {
			contexts[j][i] = 0
		}
	}
	var s0, s1, s2, s3 float32
	for j := range contexts {
		w := &contexts[j]
		s0, s1, s2, s3 = s0+w[0], s1+w[1], s2+w[2], s3+w[3]
	}
	return sgns.Pair{s0, s1, s2, s3}
}

// addMass gives every token the batch's mean weight, which is far cheaper than summing tiles.
func (t *trainer) addMass(mass [model.Parts][]float32, rows []uint32, rate float32) {
	total := rate * float32(t.terms)
	asContext := total / float32(len(rows))
	asCentre, asNegative := asContext*(1+t.negatives), total*t.negatives/float32(len(t.drawn))
	for _, row := range rows {
		mass[model.Embedding][row] += asCentre
		mass[model.Context][row] += asContext
	}
	for _, row := range t.drawn {
		mass[model.Context][row] += asNegative
	}
}
