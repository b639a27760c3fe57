package scaling

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/heldout"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
)

// labelSplits is how Micro-F1 is scored.
var labelSplits = eval.Splits{Shares: []float64{0.2}, Repeats: 5}

// Study is a job and the counts at which to measure it.
type Study struct {
	// Program is hetvec on this machine.
	Program string
	// Paths and Flags give the job to train or coordinator. Graph is what Paths hold, and
	// Model is the one that Flags choose.
	Paths, Flags []string
	Graph        *graph.Graph
	Model        string
	// ClusterFlags are for the runs that have workers.
	ClusterFlags []string
	// Labels is empty to leave out Micro-F1. The largest set is scored.
	Labels []*input.Labels

	Label, Unit string
	Counts      []int
	// WorkerThreads is for each worker and the baseline of workers. 0 is all cores.
	WorkerThreads int
	// WorkerMemory is each worker's budget. 0 is the default.
	WorkerMemory int64
	// With neither Cluster nor Emulation, workers are processes on this machine.
	Cluster   *Cluster
	Emulation *Emulation

	// ToLoss lists the counts whose time to the baseline's loss is sought, by jobs of up to
	// MaxWork times the given work.
	ToLoss  []int
	MaxWork float64

	Logger *slog.Logger
}

func (s *Study) hasLoss() bool {
	return slices.Contains(config.WalkModels, strings.ToLower(cmp.Or(s.Model, config.Metapath2vec)))
}

// Check sorts the counts, and refuses a study that could not finish.
func (s *Study) Check() error {
	s.Counts, s.ToLoss = slices.Compact(slices.Sorted(slices.Values(s.Counts))), slices.Compact(slices.Sorted(slices.Values(s.ToLoss)))
	if len(s.Counts) == 0 || s.Counts[0] < 1 {
		return fault.BadInput("give positive counts to measure, as in --threads 1,2,4 or --workers 1,2,4")
	}
	for _, count := range s.ToLoss {
		if !slices.Contains(s.Counts, count) {
			return fault.BadInput("--to-loss %d is not among the counts of --%s", count, s.Unit)
		}
	}
	most := slices.Max(s.Counts)
	switch {
	case len(s.ToLoss) > 0 && !s.hasLoss():
		return fault.BadInput("--to-loss needs a model with a held-out loss: %s", strings.Join(config.WalkModels, ", "))
	case !(s.MaxWork >= 1 && s.MaxWork <= 1000):
		return fault.BadInput("--max-work is %v, but must be from 1 to 1000", s.MaxWork)
	case s.Unit != Workers && (s.Cluster != nil || s.Emulation != nil):
		return fault.BadInput("hosts, real or emulated, need --workers")
	case s.Cluster != nil && len(s.Cluster.Hosts) < most:
		return fault.BadInput("%d workers need as many hosts, but there are %d addresses", most, len(s.Cluster.Hosts))
	case s.Emulation != nil:
		return s.Emulation.check(most)
	}
	return nil
}

// Measure runs the baseline, each count, and then each search for the loss. It hands the curve
// to progress whenever that has grown, so that an early end loses only the step in hand.
func (s Study) Measure(ctx context.Context, progress func(*Curve) error) (err error) {
	if s.Emulation != nil {
		var remove func() error
		if s.Cluster, remove, err = s.Emulation.build(ctx, s.Program, slices.Max(s.Counts)); err != nil {
			return err
		}
		defer func() { err = cmp.Or(remove(), err) }()
		s.Logger = s.Logger.With("emulation", true)
	}
	curve := &Curve{FormatVersion: FormatVersion, Label: s.Label, Unit: s.Unit, Emulation: s.Emulation, Graph: s.Graph.Fingerprint(), Flags: slices.Concat(s.Flags, s.ClusterFlags)}
	if curve.Baseline, curve.Settings, err = s.run(ctx, baseline, 0); err != nil {
		return err
	}
	for step := range len(s.Counts) + len(s.ToLoss) {
		if step < len(s.Counts) {
			err = s.addPoint(ctx, curve, s.Counts[step])
		} else {
			err = s.search(ctx, curve, s.ToLoss[step-len(s.Counts)])
		}
		if err != nil {
			return err
		}
		curve.Complete = step == len(s.Counts)+len(s.ToLoss)-1
		curve.compare()
		if err := progress(curve); err != nil {
			return err
		}
	}
	return nil
}

func (s *Study) addPoint(ctx context.Context, curve *Curve, count int) (err error) {
	point := Point{Count: count, Run: curve.Baseline}
	if s.Unit == Workers || count > 1 {
		if point.Run, _, err = s.run(ctx, count, 0); err != nil {
			return err
		}
	}
	curve.Points = append(curve.Points, point)
	return nil
}

func (s Study) search(ctx context.Context, curve *Curve, count int) (err error) {
	s.Labels = nil // only the loss is wanted
	point := &curve.Points[slices.Index(s.Counts, count)]
	point.ToLoss, err = timeToLoss(point.Run, curve.Baseline.HeldOutLoss, int(s.MaxWork*float64(point.Walks)), func(walks int) (Run, error) {
		run, _, err := s.run(ctx, count, walks)
		return run, err
	})
	return err
}

// run trains and scores one job, with the given work if walks is 0.
func (s *Study) run(ctx context.Context, count, walks int) (Run, config.Settings, error) {
	name := fmt.Sprintf("--%s %d", s.Unit, count)
	if count == baseline {
		name = "the baseline"
	}
	scratch, err := os.MkdirTemp("", "hetvec-scaling-")
	if err != nil {
		return Run{}, config.Settings{}, err
	}
	defer os.RemoveAll(scratch)
	out, began := filepath.Join(scratch, "result"), time.Now()
	ended, err := s.train(ctx, count, walks, out)
	if err != nil {
		return Run{}, config.Settings{}, fmt.Errorf("%s: %w", name, err)
	}
	trained, err := result.Open(out)
	if err != nil {
		return Run{}, config.Settings{}, err
	}
	defer trained.Close()
	run := summarize(trained.Run, ended.Sub(began))
	if err = s.score(ctx, trained, &run); err == nil {
		s.Logger.Info("measured "+name, "walks", run.Walks, "train_seconds", fmt.Sprintf("%.2f", run.Seconds.Train), "loss", optional("%.4f", run.HeldOutLoss))
	}
	return run, trained.Run.Settings, err
}

func summarize(r *result.Run, wall time.Duration) Run {
	run := Run{
		Walks: r.Settings.Walks, Tokens: r.Tokens, Seconds: Times{r.TrainSeconds, wall.Seconds()},
		TokensPerSecond: float64(r.Tokens) / r.TrainSeconds, BytesPerToken: float64(r.WireBytes) / float64(max(r.Tokens, 1)),
	}
	if r.Workers > 0 {
		// This counts a worker that has run out of work as waiting, which WaitSeconds does not.
		run.WaitShare = max(1-r.ComputeSeconds/(float64(r.Workers)*r.TrainSeconds), 0)
	}
	return run
}

func (s *Study) score(ctx context.Context, trained *result.Result, run *Run) (err error) {
	if s.hasLoss() {
		if run.HeldOutLoss, err = heldout.Loss(s.Graph, trained); err != nil {
			return err
		}
	}
	if len(s.Labels) == 0 {
		return nil
	}
	sets, err := eval.MatchLabels(trained, s.Labels, "", func(err error) { s.Logger.Warn("skipping labels", "error", err) })
	if err != nil {
		return err
	}
	scores, err := slices.MaxFunc(sets, func(a, b *eval.Labelled) int { return a.Used - b.Used }).Classify(ctx, labelSplits)
	if err == nil {
		run.MicroF1 = scores.Scores[0].MicroF1
	}
	return err
}
