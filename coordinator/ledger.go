package coordinator

import (
	"slices"
	"time"

	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/worker"
)

// overdueFactor is how many usual leases' time a slow worker is given.
const overdueFactor = 4

// ledger is who holds which units during one epoch. It does no I/O and reads no clock.
//
// A lease that has gone out may be partly on the shards. So its units never return to the
// backlog: it moves whole to another worker, and only a ledger at rest can be checkpointed.
type ledger struct {
	// grace is the least time before a lease can be overdue.
	grace time.Duration

	stage int
	// todo is nil while no new leases may begin.
	todo *backlog
	// workers may be given leases, and own the backlog's lanes in this order.
	workers []string
	leases  []*lease
	issued  uint64
	usual   time.Duration
}

type lease struct {
	worker.Lease
	// holder is empty if the lease awaits another worker.
	holder string
	since  time.Time
}

// open lets new leases be cut from a stage's backlog. The ledger must be at rest.
func (l *ledger) open(stage int, todo *backlog) {
	if stage != l.stage {
		l.usual = 0
	}
	l.stage, l.todo = stage, todo
}

// drain stops new leases.
func (l *ledger) drain() { l.todo = nil }

func (l *ledger) atRest() bool { return len(l.leases) == 0 && (l.todo == nil || l.todo.left == 0) }

func (l *ledger) join(name string) {
	if !slices.Contains(l.workers, name) {
		l.workers = append(l.workers, name)
	}
}

// retire gives a worker no more leases, but lets it land those that it has.
func (l *ledger) retire(name string) {
	l.workers = slices.DeleteFunc(l.workers, func(other string) bool { return other == name })
}

// release retires a worker and frees its leases for others.
func (l *ledger) release(name string) {
	l.retire(name)
	l.free(name)
}

func (l *ledger) free(name string) {
	for _, held := range l.leases {
		if held.holder == name {
			held.holder = ""
		}
	}
}

func (l *ledger) holds(name string) bool {
	return slices.ContainsFunc(l.leases, func(held *lease) bool { return held.holder == name })
}

// grant gives a worker a lease that has lost its holder, or else a new one of up to size units,
// or else one that is overdue.
func (l *ledger) grant(name string, size int, now time.Time) (worker.Lease, bool) {
	home := slices.Index(l.workers, name)
	if home < 0 {
		return worker.Lease{}, false
	}
	i := slices.IndexFunc(l.leases, func(held *lease) bool { return held.holder == "" })
	if i < 0 && l.todo != nil && l.todo.left > 0 {
		i, l.leases = len(l.leases), append(l.leases, l.cut(home, size))
	}
	if i < 0 && !l.holds(name) {
		i = slices.IndexFunc(l.leases, func(held *lease) bool { return l.overdue(held, now) })
	}
	if i < 0 {
		return worker.Lease{}, false
	}
	held := l.leases[i]
	held.holder, held.since, held.Floor = name, now, l.leases[0].ID
	held.Attempt++
	held.Writers = len(l.workers)
	return held.Lease, true
}

func (l *ledger) cut(home, size int) *lease {
	if len(l.todo.lanes) != len(l.workers) {
		l.todo.divide(len(l.workers))
	}
	l.issued++
	fresh := worker.Lease{Ticket: paramserver.Ticket{ID: l.issued}, Stage: l.stage, From: l.todo.progress()}
	fresh.Units = l.todo.take(nil, home, size)
	fresh.To = l.todo.progress()
	return &lease{Lease: fresh}
}

// overdue allows each attempt twice the time of the one before, so that one at last succeeds.
func (l *ledger) overdue(held *lease, now time.Time) bool {
	return now.Sub(held.since)>>min(held.Attempt-1, 16) > max(l.grace, overdueFactor*l.usual)
}

// land closes a lease and returns its number of units, or 0 if it is no longer that worker's.
func (l *ledger) land(name string, ticket paramserver.Ticket, now time.Time) int {
	i := slices.IndexFunc(l.leases, func(held *lease) bool {
		return held.ID == ticket.ID && held.Attempt == ticket.Attempt && held.holder == name
	})
	if i < 0 {
		return 0
	}
	landed := l.leases[i]
	l.leases = slices.Delete(l.leases, i, i+1)
	if took := now.Sub(landed.since); l.usual == 0 {
		l.usual = took
	} else {
		l.usual += (took - l.usual) / 8
	}
	return len(landed.Units)
}
