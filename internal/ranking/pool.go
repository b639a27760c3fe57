package ranking

import (
	"slices"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/rng"
)

// pool draws negatives. Each node holds a run of tickets, and a draw skips the runs of the
// excluded nodes, so it never has to be repeated, however many they are.
type pool struct {
	holders []uint32
	// firstTicket has an entry for each node, and one that closes the last run.
	firstTicket []uint32
}

func newPool(nodes int, tickets func(node uint32) uint32) *pool {
	p := &pool{firstTicket: make([]uint32, nodes+1)}
	for node := range uint32(nodes) {
		p.firstTicket[node+1] = p.firstTicket[node] + tickets(node)
	}
	p.holders = alloc.Slice[uint32](0, int(p.firstTicket[nodes]))
	for node := range uint32(nodes) {
		for range tickets(node) {
			p.holders = append(p.holders, node)
		}
	}
	return p
}

// drawer is one thread's scratch for drawing from a pool.
type drawer struct {
	*pool
	// keptBefore[i] counts the tickets in play before excluded node i, and skipped[i] those
	// of the excluded nodes before it.
	keptBefore, skipped []uint32
	drawn               []uint32
}

// draw returns count nodes, with replacement, that are not among excluded, which ascends.
// If no more than count tickets are in play, it returns the holder of each.
func (d *drawer) draw(count int, excluded []uint32, random *rng.Stream) []uint32 {
	d.keptBefore, d.skipped, d.drawn = d.keptBefore[:0], append(d.skipped[:0], 0), d.drawn[:0]
	for i, node := range excluded {
		d.keptBefore = append(d.keptBefore, d.firstTicket[node]-d.skipped[i])
		d.skipped = append(d.skipped, d.skipped[i]+d.firstTicket[node+1]-d.firstTicket[node])
	}
	inPlay := uint32(len(d.holders)) - d.skipped[len(excluded)]
	for ticket := range min(inPlay, uint32(count)) {
		if inPlay > uint32(count) {
			ticket = random.Below(inPlay)
		}
		passed, _ := slices.BinarySearch(d.keptBefore, ticket+1)
		d.drawn = append(d.drawn, ticket+d.skipped[passed])
	}
	// In a loop of their own, with no branch to mispredict, these cache misses overlap.
	for i, ticket := range d.drawn {
		d.drawn[i] = d.holders[ticket]
	}
	return d.drawn
}
