package coordinator

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/partition"
)

func TestEveryModelKeepsItsQualityOnACluster(t *testing.T) {
	for _, name := range []string{config.Metapath2vec, config.Metapath2vecPlusPlus, config.NSHE} {
		t.Run(name, func(t *testing.T) {
			job := academicJob(t)
			if job.Settings.Model = name; name == config.NSHE {
				job.Settings.Metapaths = nil
			}
			alone := trainToEnd(t, job)
			job.Out = t.TempDir()
			got := trainToEnd(t, inCluster(job, 4, 3))
			expectAsGood(t, got, alone, areas)
			if run := got.Run; run.Workers != 4 || run.Servers != 3 || run.WireBytes == 0 || run.ComputeSeconds == 0 || run.Untrained != alone.Run.Untrained {
				t.Errorf("the run is recorded as %+v", run)
			}
		})
	}
}

// communityJob has groups of users and items with no edge between groups, numbered in turn.
func communityJob(t *testing.T, groups, users uint32) (job Job, labels []int) {
	var text strings.Builder
	random := rng.New(1)
	for user := range users {
		for range 4 {
			fmt.Fprintf(&text, "user:%d item:%d\n", user, random.Below(users/groups/2)*groups+user%groups)
		}
	}
	g := graphtest.Parse(t, text.String())
	labels = slices.Repeat([]int{-1}, g.Nodes())
	for user := range users {
		labels[graphtest.Node(g, fmt.Sprint("user:", user))] = int(user % groups)
	}
	return Job{Graph: g, Settings: config.Settings{Dim: 24, Walks: 40, Length: 40}, Out: t.TempDir(), Threads: 1}, labels
}

func TestSeparateCommunitiesKeepTheirQualityUnderLocality(t *testing.T) {
	job, labels := communityJob(t, 8, 800)
	alone := trainToEnd(t, job)
	job = inCluster(job, 8, 2)
	job.Out, job.Cluster.Partition = t.TempDir(), partition.Locality
	expectAsGood(t, trainToEnd(t, job), alone, labels)
}

func TestRowsKeepTheirNodesWhateverTheShards(t *testing.T) {
	for _, servers := range []int{1, 3} {
		job, labels := communityJob(t, 2, 20)
		job.Settings.Walks = 100
		r := trainToEnd(t, inCluster(job, 2, servers))
		for node, label := range labels {
			nearest, best := 0, float32(math.Inf(-1))
			for other := range labels {
				if score := kernel.Dot(r.Vectors.Row(node), r.Vectors.Row(other)); other != node && labels[other] >= 0 && score > best {
					nearest, best = other, score
				}
			}
			if name := r.Node(node); name.Type+":"+name.ID != graphtest.Name(job.Graph, uint32(node)) || label >= 0 && labels[nearest] != label {
				t.Errorf("%d servers: row %d is %v, and nearest to %v", servers, node, name, r.Node(nearest))
			}
		}
	}
}

func TestTwoHubsStayBoundedOnSixteenWorkers(t *testing.T) {
	var text strings.Builder
	for leaf := range 1000 {
		fmt.Fprintf(&text, "leaf:%d hub:%d\n", leaf, leaf%2)
	}
	job := Job{Graph: graphtest.Parse(t, text.String()), Settings: config.Settings{Dim: 16, Walks: 2, Length: 20, Epochs: 20}, Out: t.TempDir(), Threads: 1}
	labels := slices.Repeat([]int{-1}, job.Graph.Nodes())
	for leaf := range 1000 {
		labels[graphtest.Node(job.Graph, fmt.Sprint("leaf:", leaf))] = leaf % 2
	}
	largestNorm := func(r *result.Result) (largest float64) {
		for row := range r.Vectors.Rows {
			largest = max(largest, math.Sqrt(float64(kernel.Dot(r.Vectors.Row(row), r.Vectors.Row(row)))))
		}
		return largest
	}
	alone := trainToEnd(t, job)
	job.Out = t.TempDir()
	got := trainToEnd(t, inCluster(job, 16, 2))
	if expectAsGood(t, got, alone, labels); !(largestNorm(got) < 2*largestNorm(alone)) {
		t.Errorf("the largest norm is %.2f, and %.2f for one process", largestNorm(got), largestNorm(alone))
	}
}

func tinyJob(t *testing.T) (Job, *graph.Graph) {
	g := graphtest.Parse(t, "a:0 b:0\na:1 b:0\na:alone\nb:alone")
	return Job{Graph: g, Settings: config.Settings{Metapaths: []string{"a-b-a"}, Dim: 4, Walks: 1}, Out: t.TempDir(), Threads: 1}, g
}

func TestMoreMembersThanWorkOrRows(t *testing.T) {
	job, _ := tinyJob(t)
	explained := false
	job.Logger = onLog(func(line string) { explained = explained || strings.Contains(line, "stay idle") })
	if run := trainToEnd(t, inCluster(job, 3, 7)).Run; run.Untrained != 2 || !explained {
		t.Errorf("%d nodes are untrained, and idle workers were explained: %v", run.Untrained, explained)
	}
}

func TestWarmStartReachesTheShards(t *testing.T) {
	earlier, _ := tinyJob(t)
	earlier.Graph = graphtest.Parse(t, "a:0 b:0\na:alone b:0")
	want := trainToEnd(t, earlier).Vectors.Row(int(graphtest.Node(earlier.Graph, "a:alone")))

	job, g := tinyJob(t)
	job.Settings.Init = earlier.Out
	r := trainToEnd(t, inCluster(job, 1, 2))
	if got := r.Vectors.Row(int(graphtest.Node(g, "a:alone"))); r.Run.Untrained != 1 || !slices.Equal(got, want) {
		t.Errorf("%d nodes are untrained, and one that no walk reaches is %v instead of %v", r.Run.Untrained, got, want)
	}
}

func series(t *testing.T, registry *metrics.Registry) map[string]float64 {
	families, err := registry.Gather()
	check(t, err)
	values := map[string]float64{}
	for _, family := range families {
		m := family.GetMetric()[0]
		values[strings.TrimPrefix(family.GetName(), "hetvec_")] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
	}
	return values
}

func TestMetricsAndStatusAgreeWithTheRun(t *testing.T) {
	job := inCluster(academicJob(t), 1, 1)
	job.Metrics, job.CheckpointEvery = metrics.NewRegistry(), 1
	registries := map[membership.Role]*metrics.Registry{membership.Worker: metrics.NewRegistry(), membership.Server: metrics.NewRegistry()}
	var network atomic.Pointer[membership.Options]
	job.Cluster.Launch = func(ctx context.Context, member Member) error {
		network.Store(new(member.Network))
		member.Network.Metrics = registries[member.Role]
		return InProcess(ctx, member)
	}
	job.Logger = onLog(func(line string) {
		if strings.Contains(line, "number=2 ") {
			status, err := AskStatus(t.Context(), *network.Load())
			if err != nil || len(status.Members) != 2 || status.Checkpoint == "" || status.Progress.Tokens == 0 {
				t.Errorf("the status is %+v, with error %v", status, err)
			}
		}
	})
	run := trainToEnd(t, job).Run
	whole, worker, server := series(t, job.Metrics), series(t, registries[membership.Worker]), series(t, registries[membership.Server])
	for name, pair := range map[string][2]float64{
		"tokens":        {whole["tokens_total"], float64(run.Tokens)},
		"worker tokens": {worker["worker_tokens_total"], float64(run.Tokens)},
		"progress":      {whole["progress_ratio"], 1},
		"bytes":         {whole["wire_bytes_total"], float64(run.WireBytes)},
		"pulled":        {worker["worker_rows_pulled_total"], server["shard_rows_pulled_total"]},
		"pushed":        {worker["worker_rows_pushed_total"], server["shard_rows_pushed_total"]},
		"pushes":        {worker["worker_push_seconds"], worker["worker_rounds_total"]},
		"rows":          {server["shard_rows"], float64(run.Nodes)},
		"checkpoints":   {min(whole["checkpoints_total"], 2), 2},
	} {
		if pair[0] != pair[1] || pair[0] == 0 {
			t.Errorf("%s: %v against %v", name, pair[0], pair[1])
		}
	}
}

func TestMissingOrFailingRoleIsNamed(t *testing.T) {
	for _, c := range []struct {
		role    membership.Role
		failure error
		want    string
	}{
		{membership.Server, nil, "only 0 of 1 parameter servers"},
		{membership.Worker, nil, "no worker"},
		{membership.Worker, context.DeadlineExceeded, "a worker failed 6 times"},
	} {
		job := inCluster(academicJob(t), 1, 1)
		job.Cluster.Network = membership.Options{Timeout: time.Second, Patience: time.Second}
		job.Cluster.Launch = func(ctx context.Context, member Member) error {
			if member.Role == c.role {
				return c.failure
			}
			return InProcess(ctx, member)
		}
		if _, err := Train(t.Context(), job); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, but want %q", err, c.want)
		}
	}
}

func TestWorkersShortOfMemoryAreReportedOnce(t *testing.T) {
	for memory, want := range map[int64]int{300 << 10: 1, 64 << 20: 0} {
		job, warnings := inCluster(academicJob(t), 1, 1), 0
		job.Cluster.WorkerMemory = memory
		job.Logger = onLog(func(line string) { warnings += strings.Count(line, "every_row=") })
		if trainToEnd(t, job); warnings != want {
			t.Errorf("%d warnings with %d bytes", warnings, memory)
		}
	}
}
