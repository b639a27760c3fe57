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
	// tilesPerDraw consecutive tiles share one set of negatives. With 1, Micro-F1 is about
	// 0.002 higher, but threads are up to a fifth slower, as they trade more rows.
	tilesPerDraw = 2
)

// trainer cuts a batch of walks into tiles. A centre's negatives share --negatives times the
// weight of its contexts, so the expected gradient is that of training pair by pair.
type trainer struct {
	block *model.Block
	queue *sgns.Queue
	noise noise
	// copies is nil if no other thread shares the block.
	copies *hubCopies
	terms  float64

	window    window
	negatives float32
	// maxRate caps what a cluster adds to the rate that the user chose.
	maxRate float32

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
		window: newWindow(s.Window), negatives: float32(s.Negatives), maxRate: float32(max(s.Rate, stableRate(s, hubShare(noise.hubs)))),
		slotShare: make([]float32, len(noise.classes)), classWeight: make([]sgns.Pair, len(noise.classes)),
	}
	// Fewer than twice --negatives costs quality. Any that would be padding come free.
	shared := 2 * s.Negatives
	t.slots = noise.allot(shared + (len(t.window.near.weights)+shared)%centres)
	for _, class := range t.slots {
		t.slotShare[class]++
	}
	for class, slots := range t.slotShare {
		t.slotShare[class] = -t.negatives / max(slots, 1)
	}
	return t
}

// span is a range of positions in a batch, such as one walk.
type span struct{ begin, end int }

func (s span) size() int            { return max(s.end-s.begin, 0) }
func (s span) shift(by int) span    { return span{s.begin + by, s.end + by} }
func (s span) within(all span) span { return span{max(s.begin, all.begin), min(s.end, all.end)} }

func (t *trainer) train(batch *model.Batch, rate float32) model.Stats {
	rows := batch.Nodes
	if len(rows) == 0 || len(t.slots) == 0 {
		return model.Stats{}
	}
	rate, t.terms = min(rate, t.maxRate), 0
	t.drawNegatives(batch)
	t.window.shuffle(&batch.Random)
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
	walkOf := func(position int) span {
		if position == walk.end {
			walk, lengths = span{walk.end, walk.end + int(lengths[0])}, lengths[1:]
		}
		return walk
	}
	for tile := 0; tile*centres < len(rows); tile++ {
		first, negatives := tile*centres, drawn[tile/tilesPerDraw*len(t.slots):][:len(t.slots)]
		b := t.window.next(walkOf(first))
		inner := first-b.reach >= walk.begin && first+centres+b.reach <= walk.end
		if inner && t.repeatTile(rows, first, b, negatives) {
			continue
		}
		if t.queue.Full() {
			loss += t.queue.Train(rate)
		}
		// A tile runs on into the next walk, so that short walks fill it too.
		var walks [centres]span
		for i := range min(centres, len(rows)-first) {
			walks[i] = walkOf(first + i)
		}
		if t.addTile(rows, first, b, &walks, negatives); inner {
			b.last, b.lastAt = t.queue.Last(), first
		}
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

// repeatTile queues a tile inside a walk if it has the weights of its band's last, as most do.
func (t *trainer) repeatTile(rows []uint32, first int, b *band, negatives []uint32) bool {
	size := centres + 2*b.reach
	if !t.queue.Holds(b.last) || len(t.classes) > 0 && !slices.Equal(t.classes[first-b.reach:][:size], t.classes[b.lastAt-b.reach:][:size]) {
		return false
	}
	targets := t.queue.Repeat(b.last, [centres]uint32(rows[first:]), len(b.weights)+len(negatives))
	for _, run := range b.runs {
		targets = targets[copy(targets, rows[first+run.begin:first+run.end]):]
	}
	copy(targets, negatives)
	t.terms += b.total
	return true
}

// addTile queues the centres from position first on. walks is empty for any past the end.
func (t *trainer) addTile(rows []uint32, first int, b *band, walks *[centres]span, negatives []uint32) {
	last := min(first+centres, len(rows)) - 1
	reached, count := span{walks[0].begin, walks[last-first].end}, len(negatives)
	for _, run := range b.runs {
		count += run.shift(first).within(reached).size()
	}
	targets, weights := t.queue.Add([centres]uint32{rows[first], rows[min(first+1, last)], rows[min(first+2, last)], rows[last]}, count)

	clear(t.classWeight)
	uncut := b.weights
	for _, run := range b.runs {
		run = run.shift(first)
		if kept := run.within(reached); kept.size() > 0 {
			contexts := weights[:kept.size()]
			copy(targets, rows[kept.begin:kept.end])
			copy(contexts, uncut[kept.begin-run.begin:])
			cutAtWalkEnds(contexts, kept.begin, walks)
			t.weighClasses(contexts, kept.begin)
			targets, weights = targets[len(contexts):], weights[len(contexts):]
		}
		uncut = uncut[run.size():]
	}
	for i := range t.classWeight {
		total := &t.classWeight[i]
		t.terms += float64(total[0] + total[1] + total[2] + total[3])
	}
	copy(targets, negatives)
	for j, class := range t.slots {
		total, share, weight := &t.classWeight[class], t.slotShare[class], &weights[j]
		weight[0], weight[1], weight[2], weight[3] = share*total[0], share*total[1], share*total[2], share*total[3]
	}
}

// cutAtWalkEnds zeroes the pairs that are not in one walk. The contexts begin at position low.
func cutAtWalkEnds(contexts []sgns.Pair, low int, walks *[centres]span) {
	for i, walk := range walks {
		for j := range min(walk.begin-low, len(contexts)) {
			contexts[j][i] = 0
		}
		for j := max(walk.end-low, 0); j < len(contexts); j++ {
			contexts[j][i] = 0
		}
	}
}

// weighClasses adds each context's weights to those of its class.
func (t *trainer) weighClasses(contexts []sgns.Pair, low int) {
	for j := 0; j < len(contexts); {
		// With one class, all the contexts are one run, which is summed in registers.
		class, end := uint32(0), len(contexts)
		if len(t.classes) > 0 {
			class, end = t.classes[low+j], j+1
		}
		total := &t.classWeight[class]
		s0, s1, s2, s3 := total[0], total[1], total[2], total[3]
		for ; j < end; j++ {
			w := &contexts[j]
			s0, s1, s2, s3 = s0+w[0], s1+w[1], s2+w[2], s3+w[3]
		}
		total[0], total[1], total[2], total[3] = s0, s1, s2, s3
	}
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
