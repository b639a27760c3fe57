package worker

import (
	"context"
	"errors"
	"time"

	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/paramserver"
)

// loop is the rounds of one stint. While round k trains, round k-1 is pushed, and then round
// k+1 is sampled and, as late as it can be, pulled. So two sets of buffers take turns.
type loop struct {
	*worker
	coordinator *wire.Conn
	shards      *paramserver.Client
	request     Request
	progressed  func()

	sampler  sampler
	bench    bench
	pace     pace
	reported int64
}

func newLoop(w *worker, coordinator *wire.Conn, shards *paramserver.Client, exact bool) *loop {
	l := &loop{worker: w, coordinator: coordinator, shards: shards}
	l.sampler = newSampler(shards.Layout.Nodes, len(shards.Servers), w.Threads, exact)
	l.bench = bench{layout: shards.Layout, threads: w.Threads}
	l.request = Request{Epoch: shards.Epoch, Threads: w.Threads}
	for _, plan := range w.plans {
		l.request.MaxUnits = append(l.request.MaxUnits, unitsWithin(w.Memory, plan, shards.Layout, exact))
	}
	l.reported = l.traffic()
	return l
}

func (l *loop) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	current, next := new(round), new(round)
	unlanded, fresh := new(update), new(update)
	exchanged := make(chan error)
	for idleSince := (time.Time{}); ; {
		training := len(current.Units) > 0
		due, reached := l.pace.cue(current)
		go func() {
			// With a round in hand it must not wait: the stage's barrier may be waiting for that round.
			err := l.exchange(unlanded, next, !training, due)
			if err != nil {
				cancel()
			}
			exchanged <- err
		}()
		var err error
		if fresh.pending = training; training {
			began := time.Now()
			if idleSince.IsZero() {
				idleSince = current.granted
			}
			err = l.bench.train(ctx, current, unlanded, fresh, reached)
			fresh.WaitSeconds, fresh.ComputeSeconds = began.Sub(idleSince).Seconds(), time.Since(began).Seconds()
			idleSince = time.Now()
		}
		reached(1)
		if failed := <-exchanged; failed != nil || err != nil {
			return errors.Join(failed, err)
		}
		l.pace.observe(current, fresh.ComputeSeconds, next.pullSeconds)
		current, next, unlanded, fresh = next, current, fresh, unlanded
	}
}

// exchange lands an update, if it is pending, and fills next with a new round or with none.
// It pulls once due is closed.
func (l *loop) exchange(landing *update, next *round, wait bool, due <-chan struct{}) error {
	l.request.Landed, l.request.Wait = nil, wait
	if landing.pending {
		if err := l.land(landing); err != nil {
			return err
		}
	}
	next.Lease = Lease{Units: next.Units[:0]}
	if err := l.coordinator.CallWithin(wire.Forever, wire.Lease, l.request, &next.Lease); err != nil {
		return err
	}
	if landing.pending {
		l.trained = true
		l.progressed()
	}
	if len(next.Units) == 0 {
		return nil
	}
	next.granted = time.Now()
	if err := l.sampler.sample(l.plans, next); err != nil {
		return err
	}
	<-due
	began := time.Now()
	var err error
	next.pushesBefore, err = l.shards.Pull(next.reads, next.pulled)
	next.pullSeconds = time.Since(began).Seconds()
	l.series.PullSeconds.Observe(next.pullSeconds)
	l.series.RowsPulled.Add(float64(len(next.nodes)))
	return err
}

func (l *loop) land(u *update) error {
	report := u.Report
	l.request.Landed = &report
	if u.Diverged {
		return nil
	}
	began := time.Now()
	pushes, err := l.shards.Push(u.Ticket, u.format, u.parcels)
	if err != nil {
		return err
	}
	l.series.PushSeconds.Observe(time.Since(began).Seconds())
	l.series.Staleness.Observe(float64(pushes - u.pushesBefore))
	l.series.RowsPushed.Add(float64(u.rows))
	l.series.Rounds.Inc()
	l.series.Tokens.Add(float64(u.Stats.Tokens))
	l.series.ComputeSeconds.Add(u.ComputeSeconds)
	l.series.WaitSeconds.Add(u.WaitSeconds)
	total := l.traffic()
	report.WireBytes, l.reported = total-l.reported, total
	return nil
}

func (l *loop) traffic() int64 {
	return l.node.Transport.Traffic.Sent.Load() + l.node.Transport.Traffic.Received.Load()
}
