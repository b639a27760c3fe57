package coordinator

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/partition"
)

// local trains the whole table in place, on all threads and without locks (Hogwild).
type local struct {
	job     *Job
	model   *model.Model
	table   *model.Block
	trained []atomic.Uint32
	tally   *tally
}

func trainLocal(ctx context.Context, job *Job, m *model.Model) (*result.Run, error) {
	if err := checkMemory(job, m.Layout); err != nil {
		return nil, err
	}
	table, err := model.NewBlock(m.Layout, m.Layout.Nodes)
	if err != nil {
		return nil, err
	}
	defer table.Free()

	run := &result.Run{Settings: job.Settings, Graph: job.Graph.Fingerprint(), Threads: job.Threads}
	l := &local{job, m, table, make([]atomic.Uint32, m.Layout.Nodes/32+1), newTally(run, job.OnProgress)}
	l.initialise()
	for stage := range m.Stages {
		if err := l.trainStage(ctx, partition.NewPlan(m, stage)); err != nil {
			return nil, err
		}
	}
	return run, result.Write(job.Out, job.Graph, run, l.readRows)
}

func (l *local) initialise() {
	layout := l.model.Layout
	var group sync.WaitGroup
	for thread := range l.job.Threads {
		group.Go(func() {
			for part := range model.Parts {
				for node := layout.Nodes * thread / l.job.Threads; node < layout.Nodes*(thread+1)/l.job.Threads; node++ {
					layout.InitRow(part, uint32(node), l.table.Vectors[part].Row(node))
				}
			}
		})
	}
	group.Wait()
	if l.model.InitDense != nil {
		l.model.InitDense(l.table.Dense)
	}
}

func (l *local) trainStage(ctx context.Context, plan *partition.Plan) error {
	units := plan.Units()
	l.tally.beginStage(plan.Stage.Name, units, 0)
	var next atomic.Int64
	var tallying sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, train := range plan.Stage.Bind(l.table, nil, l.job.Threads) {
		group.Go(func() error {
			var batch model.Batch
			for ctx.Err() == nil {
				unit := int(next.Add(1) - 1)
				if unit >= units {
					return nil
				}
				plan.Sample(unit, &batch)
				l.markTrained(batch.Nodes)
				stats := train(&batch, plan.Stage.Rate(float64(unit)/float64(units)))
				tallying.Lock()
				err := l.tally.add(1, stats)
				tallying.Unlock()
				if err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// markTrained reads before it writes, so that threads share these cache lines.
func (l *local) markTrained(nodes []uint32) {
	for _, node := range nodes {
		if !l.isTrained(node) {
			l.trained[node/32].Or(1 << (node % 32))
		}
	}
}

func (l *local) isTrained(node uint32) bool { return l.trained[node/32].Load()>>(node%32)&1 != 0 }

func (l *local) readRows(part model.Part, first uint32, dst kernel.Matrix) error {
	if part == model.Embedding {
		part = l.model.Output
	}
	for i := range dst.Rows {
		if node := first + uint32(i); l.isTrained(node) {
			copy(dst.Row(i), l.table.Vectors[part].Row(int(node)))
		} else {
			clear(dst.Row(i))
		}
	}
	return nil
}
