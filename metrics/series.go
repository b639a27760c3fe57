package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// latencyBuckets run from a quarter of a millisecond to about a minute.
var latencyBuckets = prometheus.ExponentialBuckets(0.00025, 2, 19)

// NewReading registers the one series that train and the coordinator have from their start.
func NewReading(r *Registry) prometheus.Gauge {
	return r.gauge("reading_input", "1 while the graph is being read.")
}

// Job is the series of a whole job, on one machine or at the coordinator.
type Job struct {
	Tokens, Checkpoints, CheckpointFailures        prometheus.Counter
	Loss, Rate, Progress, Stage, CheckpointSeconds prometheus.Gauge
	CheckpointEvery                                prometheus.Gauge

	safeSince atomic.Int64
}

// NewJob registers a job's series.
func NewJob(r *Registry) *Job {
	j := &Job{
		Tokens:             r.counter("tokens_total", "Tokens trained since this process started."),
		Loss:               r.gauge("loss", "Recent mean training loss."),
		Rate:               r.gauge("learning_rate", "Current learning rate."),
		Progress:           r.gauge("progress_ratio", "Share of the current stage that is trained."),
		Stage:              r.gauge("stage", "Index of the current stage, from 0."),
		Checkpoints:        r.counter("checkpoints_total", "Checkpoints committed."),
		CheckpointFailures: r.counter("checkpoint_failures_total", "Checkpoints that could not be written."),
		CheckpointSeconds:  r.gauge("checkpoint_duration_seconds", "Time taken to write the last checkpoint."),
		CheckpointEvery:    r.gauge("checkpoint_interval_seconds", "Training time between checkpoints, as set."),
	}
	j.Saved(time.Now())
	r.gaugeFunc("checkpoint_age_seconds", "Time since the last checkpoint, or since the start if there is none.",
		func() float64 { return time.Since(time.Unix(0, j.safeSince.Load())).Seconds() })
	return j
}

// Saved restarts the checkpoint's age.
func (j *Job) Saved(at time.Time) { j.safeSince.Store(at.UnixNano()) }

// Cluster is the coordinator's series about its members.
type Cluster struct {
	WireBytes, ComputeSeconds, WaitSeconds prometheus.Counter
	Reassigned, Recoveries                 prometheus.Counter
	ServersWanted, Balance, EdgeCut        prometheus.Gauge
}

// NewCluster registers the coordinator's series. The functions count the members present.
func NewCluster(r *Registry, workers, servers func() float64) *Cluster {
	r.gaugeFunc("workers", "Workers in the job.", workers)
	r.gaugeFunc("servers", "Parameter servers in the job.", servers)
	return &Cluster{
		WireBytes:      r.counter("wire_bytes_total", "Bytes that all workers sent and received for landed rounds."),
		ComputeSeconds: r.counter("compute_seconds_total", "Time that all workers spent computing."),
		WaitSeconds:    r.counter("wait_seconds_total", "Time that all workers spent waiting."),
		ServersWanted:  r.gauge("servers_wanted", "Parameter servers that the job needs."),
		Reassigned:     r.counter("leases_reassigned_total", "Leases moved from a dead or slow worker."),
		Recoveries:     r.counter("recoveries_total", "Returns to a checkpoint after losing a server."),
		Balance:        r.gauge("partition_balance_ratio", "Largest worker's share of the work over the mean."),
		EdgeCut:        r.gauge("partition_edge_cut_ratio", "Share of edges whose ends belong to different workers."),
	}
}

// Worker is one worker's series.
type Worker struct {
	Tokens, Rounds, ComputeSeconds, WaitSeconds, RowsPulled, RowsPushed prometheus.Counter
	PullSeconds, PushSeconds, Staleness                                 prometheus.Histogram
}

// NewWorker registers a worker's series.
func NewWorker(r *Registry) *Worker {
	return &Worker{
		Tokens:         r.counter("worker_tokens_total", "Tokens trained by this worker."),
		Rounds:         r.counter("worker_rounds_total", "Rounds that landed on every shard."),
		ComputeSeconds: r.counter("worker_compute_seconds_total", "Time spent training, and unpacking and packing rows."),
		WaitSeconds:    r.counter("worker_wait_seconds_total", "Time spent waiting for a lease, its samples or its rows."),
		RowsPulled:     r.counter("worker_rows_pulled_total", "Rows pulled."),
		RowsPushed:     r.counter("worker_rows_pushed_total", "Rows pushed."),
		PullSeconds:    r.histogram("worker_pull_seconds", "Time to pull a round's rows from all shards.", latencyBuckets),
		PushSeconds:    r.histogram("worker_push_seconds", "Time to push a round's rows to all shards.", latencyBuckets),
		Staleness: r.histogram("worker_staleness_pushes", "Pushes that landed between a round's pull and its own push.",
			prometheus.ExponentialBuckets(1, 2, 11)),
	}
}

// Shard is one parameter server's series.
type Shard struct {
	RowsPulled, RowsPushed, Refused prometheus.Counter
	Index, Rows, Bytes              prometheus.Gauge
}

// NewShard registers a parameter server's series.
func NewShard(r *Registry) *Shard {
	return &Shard{
		RowsPulled: r.counter("shard_rows_pulled_total", "Rows sent to workers."),
		RowsPushed: r.counter("shard_rows_pushed_total", "Rows received from workers."),
		Refused:    r.counter("shard_pushes_refused_total", "Pushes refused as superseded, malformed or not finite."),
		Index:      r.gauge("shard_index", "Which shard this server holds."),
		Rows:       r.gauge("shard_rows", "Rows held."),
		Bytes:      r.gauge("shard_bytes", "Size of the parameters held."),
	}
}

// AddNetwork registers the series that every role of a cluster has.
func AddNetwork(r *Registry, sent, received func() int64, gossipHealth func() float64) {
	r.counterFunc("sent_bytes_total", "Bytes sent in calls, with their encryption.", sent)
	r.counterFunc("received_bytes_total", "Bytes received in calls, with their encryption.", received)
	r.gaugeFunc("gossip_health_score", "0 when this process answers gossip in time; higher is worse.", gossipHealth)
}
