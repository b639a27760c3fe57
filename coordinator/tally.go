package coordinator

import (
	"fmt"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/partition"
)

const (
	curvePoints    = 100
	progressPeriod = 100 * time.Millisecond
	// divergedLoss is several times the loss of a guess, with the most negatives allowed.
	divergedLoss = 1000
)

// Progress is where a job stands in one of its stages.
type Progress struct {
	Stage string `json:"stage"`
	// Done is the share of the stage that is finished.
	Done            float64 `json:"done"`
	Tokens          int64   `json:"tokens"`
	TokensPerSecond float64 `json:"tokens_per_second"`
	Loss            float64 `json:"loss"`
	// Left estimates the time to the end of the stage.
	Left time.Duration `json:"nanoseconds_left"`
}

// tally turns finished work into the run's totals, its loss curve and progress reports.
// It is not safe for concurrent use.
type tally struct {
	run    *result.Run
	series *metrics.Job
	report func(Progress)
	began  time.Time

	stage           *model.Stage
	units, finished int
	recent          model.Stats

	// The rate is measured from here, so that it is right after a resume.
	since         time.Time
	sinceTokens   int64
	sinceFinished int
	reported      time.Time
}

// startClock continues the run's time from now.
func (t *tally) startClock() {
	t.began = time.Now().Add(-time.Duration(t.run.TrainSeconds * float64(time.Second)))
}

func (t *tally) diverged(sign string) error {
	return fault.BadInput("training diverged %.1f%% into %s (%s); lower --lr from %g",
		100*float64(t.finished)/float64(t.units), t.stage.Name, sign, t.run.Settings.Rate)
}

func (t *tally) beginStage(index int, plan *partition.Plan, finished int) {
	t.series.Stage.Set(float64(index))
	t.stage, t.units, t.finished, t.recent = plan.Stage, plan.Units(), finished, model.Stats{}
	t.since, t.sinceTokens, t.sinceFinished = time.Now(), t.run.Tokens, finished
}

// add records that some units are finished. It fails if their loss shows divergence.
func (t *tally) add(units int, stats model.Stats) error {
	if loss := stats.MeanLoss(); !(loss < divergedLoss) {
		return t.diverged(fmt.Sprintf("the loss is %.3g", loss))
	}
	now, pointBefore := time.Now(), t.finished*curvePoints/t.units
	t.finished += units
	t.recent.Add(stats)
	t.run.Tokens += stats.Tokens
	t.run.TrainSeconds = now.Sub(t.began).Seconds()
	t.series.Tokens.Add(float64(max(stats.Tokens, 0)))

	if now.Sub(t.reported) >= progressPeriod || t.finished == t.units {
		progress := t.progress(now)
		t.series.Loss.Set(progress.Loss)
		t.series.Progress.Set(progress.Done)
		t.series.Rate.Set(float64(t.stage.Rate(progress.Done)))
		t.reported = now
		t.report(progress)
	}
	if t.finished*curvePoints/t.units > pointBefore && t.recent.Terms > 0 {
		t.run.Loss = append(t.run.Loss, result.LossPoint{Stage: t.stage.Name, Tokens: t.run.Tokens, Seconds: t.run.TrainSeconds, Loss: t.recent.MeanLoss()})
		t.recent = model.Stats{}
	}
	return nil
}

func (t *tally) progress(now time.Time) Progress {
	elapsed := max(now.Sub(t.since), time.Microsecond)
	return Progress{
		Stage:           t.stage.Name,
		Done:            float64(t.finished) / float64(t.units),
		Tokens:          t.run.Tokens,
		TokensPerSecond: float64(t.run.Tokens-t.sinceTokens) / elapsed.Seconds(),
		Loss:            t.recent.MeanLoss(),
		Left:            time.Duration(float64(elapsed) * float64(t.units-t.finished) / float64(max(t.finished-t.sinceFinished, 1))),
	}
}
