package main

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/hetvec/hetvec/coordinator"
)

const progressLogPeriod = 5 * time.Second

// showProgress draws a bar on a terminal, and otherwise logs a line now and then.
func showProgress(logger *slog.Logger) func(coordinator.Progress) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return progressBar()
	}
	logged := time.Now()
	return func(p coordinator.Progress) {
		if time.Since(logged) >= progressLogPeriod || p.Done == 1 {
			logged = time.Now()
			logger.Info("training", "stage", p.Stage, "done", fmt.Sprintf("%.0f%%", 100*p.Done),
				"tokens_per_second", int64(p.TokensPerSecond), "loss", fmt.Sprintf("%.4f", p.Loss), "left", p.Left.Round(time.Second))
		}
	}
}

func progressBar() func(coordinator.Progress) {
	const steps = 1000
	var bar *progressbar.ProgressBar
	return func(p coordinator.Progress) {
		if bar == nil || bar.IsFinished() {
			bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(16),
				progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
				progressbar.OptionOnCompletion(func() { fmt.Fprintln(os.Stderr) }))
		}
		bar.Describe(fmt.Sprintf("%s, %s, loss %.3f, %s left",
			p.Stage, humanize.SIWithDigits(p.TokensPerSecond, 1, " tokens/s"), p.Loss, p.Left.Round(time.Second)))
		_ = bar.Set(int(p.Done * steps)) // training goes on without its bar
	}
}
