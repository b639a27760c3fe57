package nshe_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/rng"
)

func fourWorkers() *coordinator.Cluster {
	return &coordinator.Cluster{Workers: 4, Servers: 2, Launch: coordinator.InProcess}
}

func finish(t *testing.T, job coordinator.Job) *result.Result {
	t.Helper()
	if job.Out == "" {
		job.Out = t.TempDir()
	}
	if _, err := coordinator.Train(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	r, err := result.Open(job.Out)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

func academicJob() (job coordinator.Job, areas []int) {
	g, areas := generate.Graph(1000, 1)
	return coordinator.Job{Graph: g, Threads: 1, Settings: config.Settings{Model: config.NSHE, Dim: 32, Walks: 8, Window: 10, Epochs: 20}}, areas
}

// networkLoss averages the last tenth of the curve.
func networkLoss(r *result.Result) (mean float64) {
	for _, point := range r.Run.Loss[len(r.Run.Loss)-10:] {
		mean += point.Loss / 10
	}
	return mean
}

func TestFourWorkersMatchOneProcess(t *testing.T) {
	t.Parallel()
	job, areas := academicJob()
	alone := finish(t, job)
	job.Cluster = fourWorkers()
	shared := finish(t, job)
	got, want := eval.MicroF1(shared.Vectors, areas, 0.5), eval.MicroF1(alone.Vectors, areas, 0.5)
	if want < 0.8 || got < want-0.03 {
		t.Errorf("Micro-F1 is %v on four workers, and %v in one process", got, want)
	}
	// An untrained network has as good a Micro-F1, but a loss of 1.31.
	if got, want := networkLoss(shared), networkLoss(alone); want > 1.2 || got > want+0.07 {
		t.Errorf("the loss is %v on four workers, and %v in one process", got, want)
	}
}

func TestFeaturesReachTheVectors(t *testing.T) {
	t.Parallel()
	job, _ := academicJob()
	authors, random := &job.Graph.Types[0], rng.New(1)
	const classes = 4
	labels := slices.Repeat([]int{-1}, job.Graph.Nodes())
	authors.FeatureWidth, authors.Features = classes, make([]float32, classes*authors.Count)
	for author := range int(authors.Count) {
		labels[author] = int(random.Below(classes))
		authors.Features[author*classes+labels[author]] = 1
	}
	if got := eval.MicroF1(finish(t, job).Vectors, labels, 0.5); got < 0.65 {
		t.Errorf("Micro-F1 is %v for a class that only the features tell, against 0.25 by chance", got)
	}
}

// hubJob has two hubs, so that it runs every kind of stage, each in several batches.
func hubJob(t *testing.T) coordinator.Job {
	var text strings.Builder
	for user := range 17_000 {
		fmt.Fprintf(&text, "user:%d item:%d\n", user, user%2)
	}
	return coordinator.Job{Graph: graphtest.Parse(t, text.String()), Threads: 1, Settings: config.Settings{
		Model: config.NSHE, Dim: 6, Walks: 1, Length: 4, Window: 2, Epochs: 1,
	}}
}

var hubStages = []string{
	"deepwalk", "network", "projection",
	"layer 1 hub pieces", "layer 1 hubs", "layer 1", "layer 2 hub pieces", "layer 2 hubs", "layer 2",
}

// interrupt stops job early in hubStages[stage].
func interrupt(t *testing.T, job coordinator.Job, stage int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job.OnProgress = func(p coordinator.Progress) {
		if p.Stage == hubStages[stage] {
			cancel()
		} else if stage > 0 && p.Stage == hubStages[stage-1] && p.Done == 1 {
			time.Sleep(110 * time.Millisecond) // so that a report is due after the next batch
		}
	}
	if _, err := coordinator.Train(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatalf("interrupting %s gave %v", hubStages[stage], err)
	}
}

func largestDifference(a, b kernel.Matrix) (largest float64) {
	for i, value := range a.Data {
		largest = max(largest, math.Abs(float64(value-b.Data[i])))
	}
	return largest
}

func TestResumesInEveryStage(t *testing.T) {
	t.Parallel()
	job := hubJob(t)
	want := finish(t, job)
	for stage, name := range hubStages {
		job.Out = t.TempDir()
		interrupt(t, job, stage)
		if got := finish(t, job); !slices.Equal(got.Vectors.Data, want.Vectors.Data) || got.Run.Tokens != want.Run.Tokens {
			t.Errorf("resuming in %s changed a value by %v", name, largestDifference(got.Vectors, want.Vectors))
		}
	}
}

// The final stages involve no chance, so workers must reproduce one process through any
// interruption. In the two before, they must at least do every batch once.
func TestWorkersResumeInEveryStage(t *testing.T) {
	t.Parallel()
	alone := hubJob(t)
	want := finish(t, alone)
	for stage, name := range hubStages[:6] {
		alone.Out = t.TempDir()
		shared := alone
		shared.Cluster = &coordinator.Cluster{Workers: 2, Servers: 2, Launch: coordinator.InProcess}
		if stage >= 2 {
			interrupt(t, alone, 2)
		}
		interrupt(t, shared, stage)
		got := finish(t, shared)
		if got.Run.Tokens != want.Run.Tokens || got.Run.Untrained != 0 {
			t.Errorf("resuming in %s gave %d tokens, want %d", name, got.Run.Tokens, want.Run.Tokens)
		}
		if miss := largestDifference(got.Vectors, want.Vectors); math.IsNaN(miss) || stage >= 2 && miss > 1e-5 {
			t.Errorf("resuming in %s changed a value by %v", name, miss)
		}
	}
}
