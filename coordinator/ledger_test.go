package coordinator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/worker"
)

// world is a cluster with no I/O: workers that act in any order, and shards that count how
// often each unit has been applied.
type world struct {
	t              *testing.T
	random         rng.Stream
	now            time.Time
	chunks, passes int

	ledger *ledger
	todo   *backlog
	hands  map[string][]*inHand
	shards [3]countingShard
	landed int

	savedTaken  []uint32
	savedCounts [3][]int
	savedLanded int
}

type inHand struct {
	worker.Lease
	pushed int
}

// countingShard keeps the promise of a parameter server's receipts.
type countingShard struct {
	counts   []int
	floor    uint64
	attempts map[uint64]int
}

func (s *countingShard) push(l worker.Lease) bool {
	s.floor = max(s.floor, l.Floor)
	earlier := s.attempts[l.ID]
	if l.ID < s.floor || l.Attempt < earlier {
		return false
	}
	if s.attempts[l.ID] = l.Attempt; earlier == 0 {
		for _, unit := range l.Units {
			s.counts[unit]++
		}
	}
	return true
}

// rollBack begins an epoch from the last checkpoint. The old epoch's workers are fenced.
func (w *world) rollBack() {
	w.ledger, w.todo = &ledger{grace: time.Second}, newBacklog(w.chunks, w.passes, w.savedTaken)
	w.hands, w.landed = map[string][]*inHand{}, w.savedLanded
	for i := range w.shards {
		w.shards[i] = countingShard{counts: make([]int, w.todo.units()), attempts: map[uint64]int{}}
		copy(w.shards[i].counts, w.savedCounts[i])
	}
	w.ledger.open(0, w.todo)
}

// checkAtRest is what makes a checkpoint valid: the shards hold just the units that it records.
func (w *world) checkAtRest() {
	for i, shard := range w.shards {
		for unit, count := range shard.counts {
			if taken := unit/w.chunks < int(w.todo.taken[unit%w.chunks]); count > 1 || (count == 1) != taken {
				w.t.Fatalf("shard %d has unit %d %d times, and taken is %v", i, unit, count, taken)
			}
		}
	}
	if w.landed != w.todo.units()-w.todo.left {
		w.t.Fatalf("%d units were counted, and %d taken", w.landed, w.todo.units()-w.todo.left)
	}
}

// advance lets a worker take one small step with the oldest lease in its hand.
func (w *world) advance(name string) {
	switch held := w.hands[name][0]; {
	case held.pushed == len(w.shards):
		w.landed += w.ledger.land(name, held.Ticket, w.now)
		w.hands[name] = w.hands[name][1:]
	case w.shards[(held.pushed+held.Attempt)%len(w.shards)].push(held.Lease):
		held.pushed++
	default:
		w.ledger.release(name)
		w.hands[name] = nil
	}
}

func (w *world) step() {
	name := fmt.Sprint("worker", w.random.Below(5))
	w.now = w.now.Add(time.Duration(w.random.Below(20)) * time.Millisecond)
	switch event := w.random.Below(1000); {
	case event < 2:
		w.rollBack()
	case event < 12:
		w.ledger.drain()
	case event < 27: // killed
		w.ledger.release(name)
		w.hands[name] = nil
	case event < 42: // taken for dead, but it carries on
		w.ledger.release(name)
	case event < 50:
		w.ledger.retire(name)
	case event < 60: // a stall that makes leases overdue
		w.now = w.now.Add(time.Minute)
	case event < 300 && len(w.hands[name]) < 2:
		w.ledger.join(name)
		if granted, ok := w.ledger.grant(name, 1+int(w.random.Below(9)), w.now); ok {
			w.hands[name] = append(w.hands[name], &inHand{Lease: granted})
		}
	case len(w.hands[name]) > 0:
		w.advance(name)
	}
}

func TestEveryUnitIsAppliedOnceUnderRandomFaults(t *testing.T) {
	for seed := range uint64(500) {
		w := &world{t: t, random: rng.New(seed)}
		w.chunks, w.passes = 1+int(w.random.Below(40)), 1+int(w.random.Below(8))
		w.rollBack()
		for steps := 0; w.todo.left > 0 || !w.ledger.atRest(); steps++ {
			if w.step(); steps > 1e6 {
				t.Fatalf("seed %d: the job is stuck", seed)
			}
			if w.ledger.atRest() {
				w.checkAtRest()
				w.savedTaken, w.savedLanded = slices.Clone(w.todo.taken), w.landed
				for i, shard := range w.shards {
					w.savedCounts[i] = slices.Clone(shard.counts)
				}
				w.ledger.open(0, w.todo)
			}
		}
		for name := range w.hands {
			for len(w.hands[name]) > 0 {
				w.advance(name) // the last of the fenced workers wake up
			}
		}
		w.checkAtRest()
	}
}

func TestSlowWorkersLeaseMovesWholeAndFencesIt(t *testing.T) {
	l, start := &ledger{grace: time.Second}, time.Time{}
	l.open(0, newBacklog(4, 1, nil))
	l.join("slow")
	l.join("idle")
	first, _ := l.grant("slow", 4, start)
	if _, ok := l.grant("idle", 4, start.Add(time.Second)); ok {
		t.Fatal("the lease moved within its grace")
	}
	later := start.Add(2 * time.Second)
	second, _ := l.grant("idle", 1, later)
	if second.ID != first.ID || second.Attempt != 2 || !slices.Equal(second.Units, first.Units) || second.To != 1 {
		t.Fatalf("%+v became %+v", first, second)
	}
	if l.land("slow", first.Ticket, later) != 0 || l.land("idle", second.Ticket, later) != 4 || !l.atRest() {
		t.Error("the wrong attempt landed")
	}
}

func TestWorkersKeepToTheirChunksButPassesAdvanceEvenly(t *testing.T) {
	const chunks, passes = 40, 32
	even := newBacklog(chunks, passes, nil)
	even.divide(2)
	for turn := 0; even.left > 0; turn++ {
		for _, unit := range even.take(nil, turn%2, 32) {
			if int(unit)%chunks/20 != turn%2 {
				t.Fatalf("worker %d got chunk %d", turn%2, unit%chunks)
			}
		}
	}
	uneven := newBacklog(chunks, passes, nil)
	for uneven.divide(2); uneven.left > 0; {
		if uneven.take(nil, 0, 20); float64(slices.Max(uneven.taken)-slices.Min(uneven.taken)) > maxLead*passes+1 {
			t.Fatalf("with one worker idle, the passes are %v", uneven.taken)
		}
	}
}
