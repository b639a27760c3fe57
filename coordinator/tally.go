package coordinator

import (
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
)

const (
	curvePoints    = 100
	progressPeriod = 100 * time.Millisecond
	// divergedLoss is hundreds of times the loss of a guess, with the most negatives allowed.
	divergedLoss = 1e5
)

// Progress is where a job stands in one of its stages.
type Progress struct {
	Stage string
	// Done is the share of the stage that is finished.
	Done            float64
	Tokens          int64
	TokensPerSecond float64
	Loss            float64
	// Left estimates the time to the end of the stage.
	Left time.Duration
}

// tally turns finished work into the run's totals, its loss curve and progress reports.
// It is not safe for concurrent use.
type tally struct {
	run    *result.Run
	report func(Progress)
	began  time.Time

	stage           string
	units, finished int
	recent          model.Stats

	// The rate is measured from here, so that it is right after a resume.
	since         time.Time
	sinceTokens   int64
	sinceFinished int
	reported      time.Time
}

// newTally continues run, whose clock starts now.
func newTally(run *result.Run, report func(Progress)) *tally {
	return &tally{run: run, report: report, began: time.Now().Add(-time.Duration(run.TrainSeconds * float64(time.Second)))}
}

func (t *tally) beginStage(name string, units, finished int) {
	t.stage, t.units, t.finished, t.recent = name, units, finished, model.Stats{}
	t.since, t.sinceTokens, t.sinceFinished = time.Now(), t.run.Tokens, finished
}

// add records that some units are finished. It fails if their loss shows divergence.
func (t *tally) add(units int, stats model.Stats) error {
	if loss := stats.MeanLoss(); !(loss < divergedLoss) {
		return fault.BadInput("training diverged %.1f%% into %s (the loss is %.3g); lower --lr from %g",
			100*float64(t.finished)/float64(t.units), t.stage, loss, t.run.Settings.Rate)
	}
	now, pointBefore := time.Now(), t.finished*curvePoints/t.units
	t.finished += units
	t.recent.Add(stats)
	t.run.Tokens += stats.Tokens
	t.run.TrainSeconds = now.Sub(t.began).Seconds()

	if t.report != nil && (now.Sub(t.reported) >= progressPeriod || t.finished == t.units) {
		t.reported = now
		t.report(t.progress(now))
	}
	if t.finished*curvePoints/t.units > pointBefore && t.recent.Terms > 0 {
		t.run.Loss = append(t.run.Loss, result.LossPoint{Stage: t.stage, Tokens: t.run.Tokens, Seconds: t.run.TrainSeconds, Loss: t.recent.MeanLoss()})
		t.recent = model.Stats{}
	}
	return nil
}

func (t *tally) progress(now time.Time) Progress {
	elapsed := max(now.Sub(t.since), time.Microsecond)
	return Progress{
		Stage:           t.stage,
		Done:            float64(t.finished) / float64(t.units),
		Tokens:          t.run.Tokens,
		TokensPerSecond: float64(t.run.Tokens-t.sinceTokens) / elapsed.Seconds(),
		Loss:            t.recent.MeanLoss(),
		Left:            time.Duration(float64(elapsed) * float64(t.units-t.finished) / float64(max(t.finished-t.sinceFinished, 1))),
	}
}
