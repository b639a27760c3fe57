// Package coordinator runs a training job, in this process or across a cluster.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"time"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model/catalog"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/warmstart"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/partition"
)

// maxThreads is far above the cores of any one machine.
const maxThreads = 4096

// DefaultCheckpointEvery bounds the work that a crash can lose.
const DefaultCheckpointEvery = 5 * time.Minute

// Job is a graph, what to learn from it, and the means to use.
type Job struct {
	Graph    *graph.Graph
	Settings config.Settings
	// Out is the result folder.
	Out string

	// Threads is 0 for all cores.
	Threads int
	// MemoryLimit, in bytes, is 0 for what the machine or container has.
	MemoryLimit int64

	// Overwrite starts afresh, whatever Out holds. Otherwise an unfinished run there is resumed.
	Overwrite bool
	// CheckpointEvery is 0 for DefaultCheckpointEvery.
	CheckpointEvery time.Duration
	// Cluster is nil to train in this process. With it, Threads is for each launched worker.
	Cluster *Cluster

	Logger *slog.Logger
	// Metrics, unless nil, receives the job's series.
	Metrics *metrics.Registry
	// OnProgress is called a few times a second, from one goroutine at a time.
	OnProgress func(Progress)
}

// Train runs job to the end and writes its result. If ctx ends first, it leaves a checkpoint.
// If Out already holds this job's result, it returns that.
func Train(ctx context.Context, job Job) (*result.Run, error) {
	t, finished, err := prepare(&job)
	if t == nil {
		if c := job.Cluster; c != nil && c.Launch == nil && (err == nil || errors.Is(err, fault.ErrBadInput)) {
			err = cmp.Or(err, c.Dismiss(ctx, err))
		}
		return finished, err
	}
	defer t.folder.close()
	job.Metrics.Ready.Store(true)
	if job.Cluster != nil {
		err = t.onCluster(ctx)
	} else {
		err = t.onThisMachine(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t.tally.run, nil
}

func (job *Job) normalize() error {
	job.Logger, job.Metrics = cmp.Or(job.Logger, slog.New(slog.DiscardHandler)), cmp.Or(job.Metrics, metrics.NewRegistry())
	if job.Threads < 0 || job.Threads > maxThreads {
		return fault.BadInput("--threads is %d, but must be from 1 to %d", job.Threads, maxThreads)
	}
	if job.CheckpointEvery = cmp.Or(job.CheckpointEvery, DefaultCheckpointEvery); job.CheckpointEvery < 0 {
		return fault.BadInput("--checkpoint-every must be positive")
	}
	sharers := 1
	if job.Cluster != nil {
		cluster := *job.Cluster
		if err := cluster.normalize(); err != nil {
			return err
		}
		job.Cluster, sharers = &cluster, cluster.Workers
	}
	job.Threads = cmp.Or(job.Threads, max(runtime.GOMAXPROCS(0)/sharers, 1))
	return nil
}

// prepare returns a training, whose folder is locked, or else the finished run or an error.
func prepare(job *Job) (*training, *result.Run, error) {
	if err := job.normalize(); err != nil {
		return nil, nil, err
	}
	chosenMetapaths, err := warmstart.Inherit(job.Graph, &job.Settings)
	if err != nil {
		return nil, nil, err
	}
	m, err := catalog.New(job.Graph, &job.Settings)
	if err == nil && (job.Cluster == nil || job.Cluster.Launch != nil) {
		err = checkMemory(job, m)
	}
	if err != nil {
		return nil, nil, err
	}
	folder, finished, err := openFolder(job)
	if err != nil {
		return nil, nil, err
	}
	if finished != nil {
		_ = errors.Join(folder.prune(), folder.remove()) // what a crash at the very end may have left
		folder.close()
		job.Logger.Info("this job is already finished; --overwrite trains it again", "out", job.Out)
		return nil, finished, nil
	}
	for _, note := range m.Notes {
		job.Logger.Info(note)
	}
	t := &training{job: job, model: m, folder: folder, chosenMetapaths: chosenMetapaths, jobSeries: metrics.NewJob(job.Metrics)}
	t.jobSeries.CheckpointEvery.Set(job.CheckpointEvery.Seconds())
	if from := folder.newest(); from != nil {
		t.parts = from.Parts
	} else if job.Cluster != nil && job.Cluster.Partition == partition.Locality {
		t.parts = job.Cluster.Workers
	}
	t.plans = partition.Plans(job.Graph, m, t.parts)
	if from := folder.newest(); from != nil && !from.fits(m, t.plans) {
		folder.close()
		return nil, nil, fault.BadInput("the checkpoint in %s was planned by another version of hetvec (--overwrite starts afresh)", job.Out)
	}
	return t, nil, nil
}
