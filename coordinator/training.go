package coordinator

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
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

	chosenMetapaths bool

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

// finish streams the result from the engine, and only then removes the checkpoints.
func (t *training) finish(e engine) error {
	if t.tally.run.Tokens == 0 {
		return fault.BadInput("nothing was trained, since no walk kept two nodes; raise --length or --subsample, or --keep more types")
	}
	t.setState("writing the result")
	err := t.withRoom(e, func() error {
		return result.Write(t.job.Out, t.job.Graph, t.tally.run, outputRows(e.Read, t.model.Output))
	})
	if err != nil {
		if t.save(e, len(t.plans), nil) == nil {
			return fmt.Errorf("%w; the training is safe in a checkpoint, so run the same command again", err)
		}
		return err
	}
	t.folder.records = nil
	if err = t.prune(e); err == nil {
		err = t.folder.remove()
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
