package coordinator

import (
	"slices"

	"github.com/hetvec/hetvec/partition"
)

// maxLead is how far, as a share of the stage, one lane may run ahead of another before its
// worker turns to help. Without it a slow worker's nodes would get only the last, lowest rates.
const maxLead = 0.01

// backlog is the units of a stage that have not been handed out. Each chunk's passes go out in
// order, so a count for each chunk is the whole state, whatever the number of workers.
type backlog struct {
	taken        []uint32
	passes, left int
	lanes        []lane
}

// lane is one worker's own chunks, swept a pass at a time.
type lane struct {
	low, high    int
	cursor, left int
}

// newBacklog starts from the counts of a checkpoint, or from nothing if taken is nil.
func newBacklog(chunks, passes int, taken []uint32) *backlog {
	b := &backlog{taken: make([]uint32, chunks), passes: passes}
	copy(b.taken, taken)
	b.divide(1)
	b.left = b.lanes[0].left
	return b
}

func (b *backlog) units() int { return len(b.taken) * b.passes }

// progress is the share of the stage that has been handed out.
func (b *backlog) progress() float64 { return float64(b.units()-b.left) / float64(b.units()) }

func (b *backlog) divide(workers int) {
	b.lanes = make([]lane, workers)
	for i := range b.lanes {
		l := &b.lanes[i]
		if l.low, l.high = partition.Home(len(b.taken), i, workers); l.low == l.high {
			continue
		}
		l.cursor = int(slices.Min(b.taken[l.low:l.high])) * (l.high - l.low)
		for _, taken := range b.taken[l.low:l.high] {
			l.left += b.passes - int(taken)
		}
	}
}

// take appends up to count units for the worker of a lane.
func (b *backlog) take(units []uint32, home, count int) []uint32 {
	for count = min(count, b.left); count > 0; {
		l := b.choose(home)
		for ; count > 0 && l.left > 0; l.cursor++ {
			pass, chunk := l.cursor/(l.high-l.low), l.low+l.cursor%(l.high-l.low)
			if int(b.taken[chunk]) == pass {
				units = append(units, uint32(pass*len(b.taken)+chunk))
				b.taken[chunk]++
				count, l.left, b.left = count-1, l.left-1, b.left-1
			}
		}
	}
	return units
}

func (b *backlog) choose(home int) *lane {
	share := func(l *lane) float64 { return float64(l.left) / float64(max((l.high-l.low)*b.passes, 1)) }
	own := &b.lanes[home]
	slowest := own
	for i := range b.lanes {
		if share(&b.lanes[i]) > share(slowest) {
			slowest = &b.lanes[i]
		}
	}
	if own.left == 0 || share(slowest)-share(own) > maxLead {
		return slowest
	}
	return own
}
