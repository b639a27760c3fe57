package coordinator

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

// local is the engine of one machine: a single shard, trained in place on all threads and
// without locks (Hogwild).
type local struct {
	*paramserver.Shard
	training *training
	// trainers are kept across checkpoints, because binding can be costly.
	bound    *model.Stage
	trainers []model.Trainer
}

func (t *training) onThisMachine(ctx context.Context) error {
	l := &local{training: t}
	defer l.free()
	return t.drive(ctx, l, ctx.Err)
}

func (l *local) free() {
	if l.Shard != nil {
		l.Free()
	}
}

func (l *local) Reset() (err error) {
	l.free()
	l.Shard, err = paramserver.NewShard(l.training.model.Layout, partition.Shard{Count: 1})
	return err
}

func (l *local) Save(job, generation string) ([]paramserver.File, error) {
	file, err := l.Shard.Save(l.training.folder.dir, job, generation)
	return []paramserver.File{file}, err
}

// Prune has nothing to do: the files are in the folder, which prunes itself.
func (l *local) Prune(string, []string) error { return nil }

func (l *local) restore(files []paramserver.File) error {
	for _, file := range files {
		if err := file.Restore(l.training.folder.dir, l); err != nil {
			return err
		}
	}
	return nil
}

func (l *local) train(pause context.Context, stage int, todo *backlog) error {
	plan, tally := l.training.plans[stage], l.training.tally
	if l.bound != plan.Stage {
		l.bound, l.trainers = plan.Stage, plan.Stage.Bind(l.Block, nil, l.training.job.Threads)
	}
	var mutex sync.Mutex
	group, pause := errgroup.WithContext(pause)
	for _, train := range l.trainers {
		group.Go(func() (err error) {
			var batch model.Batch
			var stats model.Stats
			// Each thread trains at least one batch, however often checkpoints are due.
			for units := []uint32(nil); ; {
				mutex.Lock()
				if len(units) > 0 {
					err = tally.add(len(units), stats)
				}
				rate := plan.Stage.Rate(todo.progress())
				if stop := len(units) > 0 && (err != nil || pause.Err() != nil); stop {
					units = nil
				} else {
					units = todo.take(units[:0], 0, max(plan.Stage.BatchUnits, 1))
				}
				mutex.Unlock()
				if len(units) == 0 {
					return err
				}
				batch.Reset(0)
				for _, unit := range units {
					plan.Extend(int(unit), &batch)
				}
				l.MarkTrained(batch.Nodes)
				stats = train(&batch, rate)
			}
		})
	}
	return group.Wait()
}
