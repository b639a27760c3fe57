package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
)

var academic, areas = generate.Graph(400, 1)

func academicJob(t *testing.T) Job {
	settings := config.Settings{Metapaths: []string{"author-paper-venue-paper-author"}, Dim: 24, Walks: 20, Length: 40}
	return Job{Graph: academic, Settings: settings, Out: t.TempDir(), Threads: 1}
}

func inCluster(job Job, workers, servers int) Job {
	job.Cluster = &Cluster{Workers: workers, Servers: servers, Launch: InProcess}
	return job
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openResult(t *testing.T, dir string) *result.Result {
	t.Helper()
	opened, err := result.Open(dir)
	check(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

func trainToEnd(t *testing.T, job Job) *result.Result {
	t.Helper()
	_, err := Train(t.Context(), job)
	check(t, err)
	return openResult(t, job.Out)
}

func expectRefusal(t *testing.T, job Job, want string) {
	t.Helper()
	if _, err := Train(t.Context(), job); !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, but want a refusal with %q", err, want)
	}
}

// onLog calls react with each message of the logger, one at a time.
func onLog(react func(line string)) *slog.Logger {
	return slog.New(slog.NewTextHandler(&logWatcher{react: react}, nil))
}

type logWatcher struct {
	sync.Mutex
	react func(string)
}

func (w *logWatcher) Write(line []byte) (int, error) {
	w.Lock()
	defer w.Unlock()
	w.react(string(line))
	return len(line), nil
}

// interrupt trains until some checkpoints are written, a round or so apart.
func interrupt(t *testing.T, job Job, checkpoints int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job.CheckpointEvery = 1
	job.Logger = onLog(func(line string) {
		if strings.Contains(line, "checkpoint written") {
			if checkpoints--; checkpoints == 0 {
				cancel()
			}
		}
	})
	if _, err := Train(ctx, job); fault.ExitCode(err) != fault.ExitInterrupted {
		t.Fatalf("the job ended with %v", err)
	}
}

// microF1 scores the nodes whose label is not -1.
func microF1(r *result.Result, labels []int) float64 {
	var data []float32
	for node, label := range labels {
		if label >= 0 {
			data = append(data, r.Vectors.Row(node)...)
		}
	}
	known := slices.DeleteFunc(slices.Clone(labels), func(label int) bool { return label < 0 })
	return eval.MicroF1(kernel.View(data, len(known), r.Vectors.Cols), known, 0.5)
}

func expectAsGood(t *testing.T, got, alone *result.Result, labels []int) {
	t.Helper()
	if got.Run.Tokens != alone.Run.Tokens {
		t.Errorf("%d tokens were trained, but %d by one process", got.Run.Tokens, alone.Run.Tokens)
	}
	if score, want := microF1(got, labels), microF1(alone, labels); score < want-0.04 || want < 0.6 {
		t.Errorf("Micro-F1 is %.3f, and %.3f for one process", score, want)
	}
}
