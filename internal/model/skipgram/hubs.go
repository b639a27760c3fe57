package skipgram

import (
	"cmp"
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

const (
	// A row is a hub if it is at least one token in maxHubs.
	maxHubs = 2048
	// A hub is worth copying for a batch that uses it this often.
	usesPerCopy = 8
	hubSlots    = 2 * maxHubs
)

// hub is a row with its share of all tokens.
type hub struct {
	row   uint32
	share float32
}

func findHubs(counts []uint32, tokens float64) (hubs []hub) {
	least := uint32(tokens/maxHubs) + 1
	for row, count := range counts {
		if count >= least {
			hubs = append(hubs, hub{uint32(row), float32(float64(count) / tokens)})
		}
	}
	slices.SortStableFunc(hubs, func(a, b hub) int { return cmp.Compare(b.share, a.share) })
	return hubs
}

func hubShare(hubs []hub) float64 {
	if len(hubs) == 0 {
		return 0
	}
	return float64(hubs[0].share)
}

// hubCopies gives one thread its own copies of the hubs for the length of a batch, and merges
// them as a worker's rows are merged. A row that every thread writes all the time spends its
// life moving between caches, and a few venues can make two threads slower than one.
type hubCopies struct {
	vectors [model.Parts]kernel.Matrix
	hubs    []hub
	// Spare rows from first on hold, for each hub, the copy and then its starting value.
	first    int
	borrowed int
	// slots is a hash table without chains, from a borrowed row to its copy.
	slots       [hubSlots]struct{ row, moveBy uint32 }
	rows, drawn []uint32
}

func newHubCopies(block *model.Block, hubs []hub, thread, threads int) *hubCopies {
	c := new(hubCopies)
	for part := range model.Parts {
		c.vectors[part] = block.WithSpare(part)
	}
	used := block.Vectors[model.Embedding].Rows
	room := min((c.vectors[model.Embedding].Rows-used)/threads/2, len(hubs))
	c.hubs, c.first = hubs[:room], used+2*room*thread
	return c
}

func slotOf(row uint32) uint32 { return row * 0x9e3779b1 >> 16 % hubSlots }

// borrow copies the hubs, and returns rows and drawn with the copies in their place.
func (c *hubCopies) borrow(rows, drawn []uint32) (ownRows, ownDrawn []uint32) {
	c.borrowed = 0
	for c.borrowed < len(c.hubs) && c.hubs[c.borrowed].share*float32(len(rows)) >= usesPerCopy {
		c.borrowed++
	}
	if c.borrowed == 0 {
		return rows, drawn
	}
	// Backwards, so that the commoner of two hubs keeps their slot. The other stays shared.
	for i, h := range slices.Backward(c.hubs[:c.borrowed]) {
		own, slot := c.first+2*i, &c.slots[slotOf(h.row)]
		slot.row, slot.moveBy = h.row, uint32(own)-h.row
		for _, m := range c.vectors {
			kernel.Prefetch(m.Row(int(c.hubs[max(i-2, 0)].row)))
			copy(m.Row(own), m.Row(int(h.row)))
			copy(m.Row(own+1), m.Row(own))
		}
	}
	c.rows, c.drawn = c.redirect(c.rows, rows), c.redirect(c.drawn, drawn)
	return c.rows, c.drawn
}

func (c *hubCopies) redirect(into, rows []uint32) []uint32 {
	into = slices.Grow(into[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		slot := c.slots[slotOf(row)]
		isHub := uint32((uint64(slot.row^row) - 1) >> 32) // all ones if equal, with no branch
		into[i] = row + slot.moveBy&isHub
	}
	return into
}

// giveBack merges the copies. mass is that of the whole batch.
func (c *hubCopies) giveBack(mass float32) {
	for i, h := range c.hubs[:c.borrowed] {
		own, slot := c.first+2*i, &c.slots[slotOf(h.row)]
		if slot.row != h.row {
			continue
		}
		slot.moveBy = 0
		keep, _ := model.Merge{}.Weights(mass * h.share)
		for _, m := range c.vectors {
			kernel.Prefetch(m.Row(int(c.hubs[min(i+2, c.borrowed-1)].row)))
			kernel.Axpy(m.Row(own), -keep, m.Row(own+1))
			kernel.Blend(m.Row(int(h.row)), keep, m.Row(own), 1)
		}
	}
}
