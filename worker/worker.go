// Package worker trains for a cluster. In each round it samples the units of a lease, pulls
// the rows that they mention, trains on that dense block, and pushes the changes.
package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/model/catalog"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

// defaultMemory applies unless it is more than half of what the machine or container has.
const defaultMemory = 1 << 30

// Resources is what a worker may use. A zero takes the default.
type Resources struct {
	Threads int
	// Memory bounds the samples and rows of the rounds in hand, in bytes.
	Memory int64
}

type worker struct {
	Resources
	node   *membership.Node
	series *metrics.Worker

	// These outlast sessions and epochs.
	trained bool
	job     Description
	graph   *graph.Graph
	plans   []*partition.Plan
	// leftover is the graph's file, on systems that cannot remove one while it is mapped.
	leftover string
}

// Run works until the job ends. It returns nil only if the job finished.
func Run(ctx context.Context, options membership.Options, resources Resources) error {
	node, err := membership.NewNode(ctx, membership.Worker, options)
	if err != nil {
		return err
	}
	w := &worker{Resources: resources, node: node, series: metrics.NewWorker(node.Metrics)}
	w.Threads, w.Memory = cmp.Or(w.Threads, runtime.GOMAXPROCS(0)), cmp.Or(w.Memory, min(int64(alloc.Limit()/2), defaultMemory), defaultMemory)
	defer w.dropGraph()
	err = node.Attend(ctx, 0, func(session context.Context, name string) error {
		return node.Persist(session, "cannot finish a round", func(progressed func()) error {
			return w.stint(session, name, progressed)
		})
	})
	if err == nil && !w.trained {
		node.Log.Info("this worker stayed idle: all the job's work was done or leased to others")
	}
	return err
}

// stint works until something goes wrong. Every fault has the same cure: enlist again.
func (w *worker) stint(ctx context.Context, name string, progressed func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	coordinator, err := w.node.Transport.Dial(ctx, w.node.Join)
	if err != nil {
		return err
	}
	var assignment Assignment
	if err := coordinator.CallWithin(wire.Forever, wire.Enlist, name, &assignment); err != nil {
		return err
	}
	if err := w.learn(coordinator, assignment); err != nil {
		return err
	}
	shards, err := paramserver.Dial(ctx, w.node, assignment.Map)
	if err != nil {
		return err
	}
	l := newLoop(w, coordinator, shards, assignment.Exact)
	l.request.Name, l.progressed = name, progressed
	defer l.bench.free()
	return l.run(ctx)
}

// learn builds the job's model and plans, unless it has them from an earlier stint.
func (w *worker) learn(coordinator *wire.Conn, assignment Assignment) error {
	job := assignment.Job
	if job == w.job {
		return nil
	}
	w.dropGraph()
	if err := w.fetchGraph(coordinator); err != nil {
		return fmt.Errorf("fetching the graph: %w", err)
	}
	var settings config.Settings
	if err := json.Unmarshal([]byte(job.Settings), &settings); err != nil {
		return err
	}
	m, err := catalog.New(w.graph, &settings)
	if err != nil {
		return err
	}
	if w.graph.Fingerprint() != job.Graph || m.Layout != assignment.Map.Layout {
		return fault.BadInput("this worker builds another model than the coordinator does; run the same version of hetvec everywhere")
	}
	w.job, w.plans = job, partition.Plans(w.graph, m, job.Parts)
	return nil
}

// fetchGraph maps a copy of the topology, so that the system can page it.
func (w *worker) fetchGraph(coordinator *wire.Conn) error {
	file, err := os.CreateTemp("", "hetvec-graph-")
	if err != nil {
		return fault.BadInput("%w; set TMPDIR to a folder with room for the graph", err)
	}
	defer func() {
		if os.Remove(file.Name()) != nil {
			w.leftover = file.Name()
		}
	}()
	if err = coordinator.Call(wire.Graph, nil, nil); err == nil {
		_, err = io.Copy(file, coordinator)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		w.graph, err = graph.Open(file.Name())
	}
	return err
}

func (w *worker) dropGraph() {
	if w.graph != nil {
		_ = w.graph.Close()
		_ = os.Remove(w.leftover)
	}
	w.job, w.graph, w.plans = Description{}, nil, nil
}
