package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/wire"
)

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
		return fmt.Errorf("%w, and the checkpoint failed: %s", fault.ErrInterrupted, err.Error())
	case ctx.Err() != nil:
		return fmt.Errorf("%w; run the same command to go on from the checkpoint", fault.ErrInterrupted)
	case errors.Is(err, wire.ErrUnreachable) || errors.Is(err, wire.ErrStale):
		return err
	case err != nil:
		t.job.Logger.Error("cannot write a checkpoint; training goes on", "error", err)
	}
	return nil
}

func (t *training) save(e engine, stage int, taken []uint32) error {
	t.setState("writing a checkpoint")
	began := time.Now()
	record := &record{
		Generation: rand.Text()[:10], Layout: t.model.Layout, Output: t.model.Output, Parts: t.parts,
		Stage: stage, Taken: slices.Clone(alloc.Cast[byte](taken)), Run: *t.tally.run,
	}
	record.Run.Loss = slices.Clone(record.Run.Loss)
	err := t.withRoom(e, func() (err error) {
		if err = t.folder.prepare(t.job.Graph); err == nil {
			record.Files, err = e.Save(t.folder.job, record.Generation)
		}
		if err == nil {
			err = t.folder.commit(record)
		}
		return err
	})
	// This also clears away a generation that failed.
	if pruned := t.prune(e); pruned != nil && err == nil {
		t.job.Logger.Warn("cannot remove an old checkpoint", "error", pruned)
	}
	t.mutex.Lock()
	if t.saved != nil {
		close(t.saved)
	}
	if t.saved = nil; err == nil {
		t.savedAt = record.Time
	}
	t.mutex.Unlock()
	if err != nil {
		t.jobSeries.CheckpointFailures.Inc()
		return err
	}
	t.jobSeries.Saved(record.Time)
	t.jobSeries.Checkpoints.Inc()
	t.jobSeries.CheckpointSeconds.Set(time.Since(began).Seconds())
	t.job.Logger.Info("checkpoint written", "number", record.Number, "tokens", record.Run.Tokens, "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// withRoom gives up the older generation if write finds the disk full, and tries once more.
func (t *training) withRoom(e engine, write func() error) error {
	err := write()
	if !errors.Is(err, syscall.ENOSPC) || len(t.folder.records) < 2 {
		return err
	}
	t.folder.records = t.folder.records[:1]
	if err := t.prune(e); err != nil {
		return err
	}
	return write()
}

// prune removes records before their files, so that none is left pointing at nothing.
func (t *training) prune(e engine) error {
	if err := t.folder.prune(); err != nil {
		return err
	}
	return e.Prune(t.folder.job, t.folder.generations())
}

// load fills the engine from the newest intact checkpoint, or with first values if there is none.
func (t *training) load(e engine) (*record, error) {
	if len(t.folder.records) == 0 {
		return &record{Run: result.Run{Settings: t.job.Settings, ChosenMetapaths: t.chosenMetapaths, Graph: t.folder.graph}}, t.initialise(e)
	}
	var damage error
	for i, from := range t.folder.records {
		err := e.Reset()
		if err == nil {
			err = e.restore(from.Files)
		}
		if errors.Is(err, wire.ErrDamaged) {
			damage = errors.Join(damage, from.explain(err, "copy their .shard files into "+t.folder.dir))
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
	return fault.BadInput("no checkpoint is intact:\n%w\nIf the files are lost for good, --overwrite starts afresh", damage)
}
