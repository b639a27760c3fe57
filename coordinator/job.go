// Package coordinator runs a training job, in this process or across a cluster.
package coordinator

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model/catalog"
	"github.com/hetvec/hetvec/internal/result"
)

// maxThreads is far above the cores of any one machine.
const maxThreads = 4096

// Job is a graph, what to learn from it, and the means to use.
type Job struct {
	Graph    *graph.Graph
	Settings config.Settings
	// Out is the result folder.
	Out string
	// Start, unless nil, replaces the first value of every row that it gives as non-zero.
	Start result.RowSource

	// Threads is 0 for all cores.
	Threads int
	// MemoryLimit, in bytes, is 0 for what the machine or container has.
	MemoryLimit int64

	Logger *slog.Logger
	// OnProgress is called a few times a second, from one goroutine at a time.
	OnProgress func(Progress)
}

// Train runs job to the end and writes its result.
func Train(ctx context.Context, job Job) (*result.Run, error) {
	if job.Threads < 0 || job.Threads > maxThreads {
		return nil, fault.BadInput("--threads is %d, but must be from 1 to %d", job.Threads, maxThreads)
	}
	job.Threads = cmp.Or(job.Threads, runtime.GOMAXPROCS(0))
	job.Logger = cmp.Or(job.Logger, slog.New(slog.DiscardHandler))
	m, err := catalog.New(job.Graph, &job.Settings)
	if err != nil {
		return nil, err
	}
	for _, note := range m.Notes {
		job.Logger.Info(note)
	}
	return trainLocal(ctx, &job, m)
}
