package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

// engine holds the parameters and trains them: this process, or a cluster during one epoch.
type engine interface {
	paramserver.Table
	// Reset gives every row its first value.
	Reset() error
	Save(job, generation string) ([]paramserver.File, error)
	Prune(job string, keep []string) error
	restore(files []paramserver.File) error
	// train works through todo until it is empty or pause ends. If it returns nil, every unit
	// taken from todo is in the parameters, and no other.
	train(pause context.Context, stage int, todo *backlog) error
}

// training is the course of a job, which is the same on any engine.
type training struct {
	job       *Job
	model     *model.Model
	folder    *folder
	parts     int
	plans     []*partition.Plan
	jobSeries *metrics.Job
	tally     *tally

	// The rest is read from other goroutines.
	mutex    sync.Mutex
	state    string
	progress Progress
	savedAt  time.Time
	// hurry ends the present stretch of training, and saved is closed at the checkpoint after it.
	hurry context.CancelFunc
	saved chan struct{}
}

// drive takes an engine from the last checkpoint to the result. ready is called just before the
// clock starts. When ctx ends, it makes a checkpoint and returns ctx's error.
func (t *training) drive(ctx context.Context, e engine, ready func() error) error {
	t.setState("loading parameters")
	from, err := t.load(e)
	if err != nil {
		return err
	}
	run := from.Run
	run.Loss, run.Threads, run.Workers, run.Servers = slices.Clone(run.Loss), t.job.Threads, 0, 0
	t.tally = &tally{run: &run, series: t.jobSeries, report: t.report}
	if err := ready(); err != nil {
		return err
	}
	t.tally.startClock()
	next := time.Now().Add(t.job.CheckpointEvery)
	for stage, taken := from.Stage, alloc.Cast[uint32](from.Taken); stage < len(t.plans); stage, taken = stage+1, nil {
		plan := t.plans[stage]
		todo := newBacklog(plan.Chunks(), plan.Stage.Passes, taken)
		t.tally.beginStage(stage, plan, todo.units()-todo.left)
		for todo.left > 0 {
			if err := t.stretch(ctx, e, next, stage, todo); err != nil {
				return err
			}
			if todo.left == 0 {
				break
			}
			if err := t.checkpoint(ctx, e, stage, todo.taken); err != nil {
				return err
			}
			next = time.Now().Add(t.job.CheckpointEvery)
		}
	}
	return t.finish(e)
}

// stretch trains until the stage is done or a checkpoint is due.
func (t *training) stretch(ctx context.Context, e engine, due time.Time, stage int, todo *backlog) error {
	pause, cancel := context.WithDeadline(ctx, due)
	defer cancel()
	t.mutex.Lock()
	if t.state, t.hurry = "training", cancel; t.saved != nil {
		cancel()
	}
	t.mutex.Unlock()
	return e.train(pause, stage, todo)
}

// checkpointSoon asks for a checkpoint, and returns a channel that is closed after the attempt.
func (t *training) checkpointSoon() <-chan struct{} {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.saved == nil {
		t.saved = make(chan struct{})
	}
	if t.hurry != nil {
		t.hurry()
	}
	return t.saved
}

// checkpoint returns an error if the job should not go on. A failure to write is no such
// reason: the training in memory is sound, and the last checkpoint stands.
func (t *training) checkpoint(ctx context.Context, e engine, stage int, taken []uint32) error {
	err := t.save(e, stage, taken)
	switch {
	case errors.Is(err, wire.ErrNotFinite):
		return t.tally.diverged("a vector is not finite")
	case ctx.Err() != nil && err != nil:
		return fmt.Errorf("%w, and the checkpoint failed: %s", errInterrupted, err.Error())
	case ctx.Err() != nil:
		return fmt.Errorf("%w; run the same command to go on from the checkpoint", errInterrupted)
	case errors.Is(err, wire.ErrUnreachable) || errors.Is(err, wire.ErrStale):
		return err
	case err != nil:
		t.job.Logger.Error("cannot write a checkpoint; training goes on", "error", err)
	}
	return nil
}

type interrupted struct{}

func (interrupted) Error() string { return "interrupted" }
func (interrupted) Unwrap() error { return context.Canceled }

var errInterrupted error = interrupted{}

func (t *training) save(e engine, stage int, taken []uint32) error {
	t.setState("writing a checkpoint")
	began := time.Now()
	record := &record{
		Generation: rand.Text()[:10], Layout: t.model.Layout, Output: t.model.Output, Parts: t.parts,
		Stage: stage, Taken: slices.Clone(alloc.Cast[byte](taken)), Run: *t.tally.run,
	}
	record.Run.Loss = slices.Clone(record.Run.Loss)
	err := t.folder.prepare(t.job.Graph)
	if err == nil {
		record.Files, err = e.Save(t.folder.job, record.Generation)
	}
	if err == nil {
		err = t.folder.commit(record)
	}
	// This also clears away a generation that failed, which matters most on a full disk.
	if pruned := errors.Join(e.Prune(t.folder.job, t.folder.generations()), t.folder.prune()); pruned != nil && err == nil {
		t.job.Logger.Warn("cannot remove an old checkpoint", "error", pruned)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.saved != nil {
		close(t.saved)
		t.saved = nil
	}
	if err != nil {
		t.jobSeries.CheckpointFailures.Inc()
		return err
	}
	t.savedAt = record.Time
	t.jobSeries.Saved(record.Time)
	t.jobSeries.Checkpoints.Inc()
	t.jobSeries.CheckpointSeconds.Set(time.Since(began).Seconds())
	t.job.Logger.Info("checkpoint written", "number", record.Number, "tokens", record.Run.Tokens, "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// load fills the engine from the newest intact checkpoint, or with first values if there is none.
func (t *training) load(e engine) (*record, error) {
	if len(t.folder.records) == 0 {
		return &record{Run: result.Run{Settings: t.job.Settings, Graph: t.folder.graph}}, t.initialise(e)
	}
	var damage error
	for i, from := range t.folder.records {
		err := e.Reset()
		if err == nil {
			err = e.restore(from.Files)
		}
		if errors.Is(err, wire.ErrDamaged) {
			damage = errors.Join(damage, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		if damage != nil {
			t.job.Logger.Warn("using an older checkpoint", "error", damage)
		}
		t.folder.records = t.folder.records[i:]
		t.mutex.Lock()
		t.savedAt = from.Time
		t.mutex.Unlock()
		t.job.Logger.Info("resuming", "checkpoint", from.Number, "tokens", from.Run.Tokens)
		return from, nil
	}
	return nil, noIntactCheckpoint(damage)
}

func noIntactCheckpoint(damage error) error {
	return fault.BadInput("no checkpoint is intact (--overwrite starts afresh): %w", damage)
}

func (t *training) initialise(e engine) error {
	if err := e.Reset(); err != nil {
		return err
	}
	if t.model.InitDense != nil {
		rows := paramserver.Rows{Dense: make([]float32, t.model.Layout.Dense)}
		t.model.InitDense(rows.Dense)
		if err := e.Put(&rows); err != nil {
			return err
		}
	}
	if t.job.Start == nil {
		return nil
	}
	return putStart(e, t.model.Layout, t.job.Start)
}

// putStart replaces the first value of every vector that start gives as non-zero.
func putStart(table paramserver.Table, layout model.Layout, start result.RowSource) error {
	var rows paramserver.Rows
	step := paramserver.ChunkRows(layout)
	for first := 0; first < layout.Nodes; first += step {
		count := min(step, layout.Nodes-first)
		rows.Resize(count, layout.Dim)
		clear(rows.Trained)
		for part := range model.Parts {
			given := kernel.NewMatrix(count, layout.Dim)
			if err := start(part, uint32(first), given); err != nil {
				return err
			}
			for i := range count {
				rows.Nodes[i] = uint32(first + i)
				if vector := rows.Vector(i, part, layout.Dim); result.IsZero(given.Row(i)) {
					layout.InitRow(part, rows.Nodes[i], vector)
				} else {
					copy(vector, given.Row(i))
					rows.Trained[i] = 1
				}
			}
		}
		if err := table.Put(&rows); err != nil {
			return err
		}
	}
	return nil
}

// finish streams the result from the engine, and only then removes the checkpoints.
func (t *training) finish(e engine) error {
	t.setState("writing the result")
	if err := result.Write(t.job.Out, t.job.Graph, t.tally.run, outputRows(e.Read, t.model.Output)); err != nil {
		if t.save(e, len(t.plans), nil) == nil {
			return fmt.Errorf("%w; the training is safe in a checkpoint, so run the same command again", err)
		}
		return err
	}
	err := t.folder.forget()
	if err == nil {
		err = errors.Join(e.Prune(t.folder.job, nil), t.folder.remove())
	}
	if err != nil {
		t.job.Logger.Warn("the result is whole, but a checkpoint is left over", "error", err)
	}
	return nil
}

func outputRows(read result.RowSource, output model.Part) result.RowSource {
	return func(part model.Part, first uint32, dst kernel.Matrix) error {
		if part == model.Embedding {
			part = output
		}
		return read(part, first, dst)
	}
}

func (t *training) setState(state string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.state = state
}

func (t *training) report(progress Progress) {
	t.mutex.Lock()
	t.progress = progress
	t.mutex.Unlock()
	if t.job.OnProgress != nil {
		t.job.OnProgress(progress)
	}
}
