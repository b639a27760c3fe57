package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
	"github.com/hetvec/hetvec/worker"
)

// dispatcher answers workers: the shell of locks, waits and clocks around the ledger.
type dispatcher struct {
	*cluster

	mutex   sync.Mutex
	changed chan struct{}
	// assignment is nil between epochs.
	assignment *worker.Assignment
	ledger     *ledger
	failure    error
	warned     bool
	// leaving has every worker that has enlisted, and says whether it is on its way out.
	leaving map[string]bool
}

// update changes the state under the lock, and wakes those who wait on it.
func (d *dispatcher) update(change func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	change()
	d.wake()
}

func (d *dispatcher) wake() {
	close(d.changed)
	d.changed = make(chan struct{})
}

// await tests ready under the lock until it holds. It also tests now and then, because time
// alone can make a lease overdue.
func (d *dispatcher) await(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil {
		d.mutex.Lock()
		done, changed := ready(), d.changed
		d.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-time.After(d.node.Timeout / 4):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// setEpoch fences off the workers of the epoch before. assignment may be nil.
func (d *dispatcher) setEpoch(assignment *worker.Assignment) {
	d.update(func() { d.assignment, d.ledger = assignment, &ledger{grace: d.node.Timeout} })
}

func (d *dispatcher) enlist(_ context.Context, name string) (assignment worker.Assignment, err error) {
	peer, err := d.roster.Find(name)
	if err != nil {
		return assignment, err
	}
	d.update(func() {
		d.ledger.release(name)
		if _, known := d.leaving[name]; !known {
			d.leaving[name] = false
			context.AfterFunc(peer.Alive, func() {
				d.update(func() {
					d.ledger.release(name)
					delete(d.leaving, name)
				})
			})
		}
	})
	err = d.await(peer.Alive, func() bool {
		if d.assignment != nil {
			assignment = *d.assignment
		}
		return d.assignment != nil
	})
	return assignment, err
}

func (d *dispatcher) lease(_ context.Context, request worker.Request) (granted worker.Lease, err error) {
	peer, err := d.roster.Find(request.Name)
	if err != nil {
		return granted, err
	}
	if len(request.MaxUnits) != len(d.plans) || slices.Min(request.MaxUnits) < 1 || request.Threads < 1 {
		return granted, fmt.Errorf("%w: the worker has another plan", wire.ErrMalformed)
	}
	stale := func() bool {
		return d.assignment == nil || d.assignment.Map.Epoch != request.Epoch || peer.Alive.Err() != nil
	}
	d.update(func() {
		if stale() {
			return
		}
		if !d.leaving[request.Name] {
			d.ledger.join(request.Name)
		}
		if request.Landed != nil && d.failure == nil {
			d.failure = d.land(request)
		}
	})
	waited := d.await(peer.Alive, func() (answered bool) {
		if stale() {
			err = fmt.Errorf("%w: the job went back to a checkpoint", wire.ErrStale)
		} else if d.failure == nil {
			granted, answered = d.grant(request)
		}
		return answered || err != nil || !request.Wait
	})
	if waited != nil {
		return granted, waited
	}
	return granted, err
}

func (d *dispatcher) land(request worker.Request) error {
	report := request.Landed
	units := d.ledger.land(request.Name, report.Ticket, time.Now())
	if units == 0 {
		return nil
	}
	if report.Diverged {
		return d.tally.diverged("a vector is not finite")
	}
	run := d.tally.run
	run.Workers, run.Threads = max(run.Workers, len(d.ledger.workers)), request.Threads
	run.WireBytes += report.WireBytes
	run.ComputeSeconds += report.ComputeSeconds
	run.WaitSeconds += report.WaitSeconds
	d.series.WireBytes.Add(float64(max(report.WireBytes, 0)))
	d.series.ComputeSeconds.Add(max(report.ComputeSeconds, 0))
	d.series.WaitSeconds.Add(max(report.WaitSeconds, 0))
	return d.tally.add(units, report.Stats)
}

func (d *dispatcher) grant(request worker.Request) (worker.Lease, bool) {
	// A worker waits only when it has no round, so any lease in its name went to a dead connection.
	if request.Wait {
		d.ledger.free(request.Name)
	}
	size := 0
	if l := d.ledger; l.todo != nil && l.todo.left > 0 {
		size = roundUnits(d.plans[l.stage], l.todo.left, max(len(l.workers), d.options.Workers), request.Threads, d.options.RoundTokens)
		d.warnIfCramped(d.plans[l.stage], size, request.MaxUnits[l.stage])
		size = min(size, request.MaxUnits[l.stage])
	}
	granted, ok := d.ledger.grant(request.Name, size, time.Now())
	if granted.Attempt > 1 {
		d.series.Reassigned.Inc()
		d.node.Log.Info("lease reassigned", "lease", granted.ID, "to", request.Name, "attempt", granted.Attempt)
	}
	return granted, ok
}

// warnIfCramped says, once, that a worker has no room for a round that would reuse its rows.
func (d *dispatcher) warnIfCramped(plan *partition.Plan, wanted, room int) {
	if d.warned || wanted < 2*room || float64(wanted)*plan.Work/float64(plan.Units()) < float64(plan.Nodes) {
		return
	}
	d.warned = true
	everyRow := int64(plan.Nodes) * worker.RowBytes(plan.Stage, d.model.Layout, d.options.Exact)
	d.node.Log.Warn("a worker's --memory keeps its rounds small, which raises traffic; if workers wait, raise it well above every_row",
		"every_row", humanize.IBytes(uint64(everyRow)))
}

// retire returns once a worker has landed its last round.
func (d *dispatcher) retire(peer *membership.Peer) error {
	d.update(func() {
		if _, known := d.leaving[peer.Name]; known {
			d.leaving[peer.Name] = true
		}
		d.ledger.retire(peer.Name)
	})
	return d.await(peer.Alive, func() bool { return !d.ledger.holds(peer.Name) })
}

// awaitWorkers returns once wanted workers are ready for a lease, or some are and no other has
// come for a timeout.
func (d *dispatcher) awaitWorkers(ctx context.Context, wanted int) error {
	present, since := 0, time.Now()
	err := d.await(ctx, func() bool {
		if now := len(d.ledger.workers); now != present {
			present, since = now, time.Now()
		}
		return present >= wanted || present > 0 && time.Since(since) > d.node.Timeout || time.Since(since) > d.node.Patience
	})
	switch {
	case err != nil:
		return err
	case present == 0:
		return d.noWorker()
	case present < wanted:
		d.node.Log.Warn("starting with fewer workers than asked for", "present", present, "wanted", wanted)
	}
	return nil
}

func (d *dispatcher) noWorker() error {
	return fmt.Errorf("no worker has been ready for %v; start one with `hetvec worker --join ADDRESS`", d.node.Patience)
}

// train leases out a stage until it is done or pause ends, and returns with the ledger at rest.
func (d *dispatcher) train(epoch, pause context.Context, stage int, todo *backlog) error {
	var open *ledger
	left := todo.left
	d.update(func() {
		open = d.ledger
		open.open(stage, todo)
	})
	defer context.AfterFunc(pause, func() { d.update(func() {}) })()
	var failure error
	staffed := time.Now()
	err := d.await(epoch, func() bool {
		// A round must go out first, or checkpoints that are due too often would leave no time to train.
		if pause.Err() != nil && (todo.left < left || !errors.Is(pause.Err(), context.DeadlineExceeded) || d.interrupt.Err() != nil) {
			open.drain()
		}
		switch {
		case d.failure != nil:
			failure = d.failure
		case open.atRest():
			open.drain()
			return true
		case len(open.workers) > 0 || slices.ContainsFunc(open.leases, func(l *lease) bool { return l.holder != "" }):
			staffed = time.Now()
		case d.interrupt.Err() != nil:
			failure = fmt.Errorf("no worker is left to finish the rounds that a checkpoint needs: %w", d.interrupt.Err())
		case time.Since(staffed) > d.node.Patience:
			failure = d.noWorker()
		}
		return failure != nil
	})
	if err != nil {
		return err
	}
	return failure
}
