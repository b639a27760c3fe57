package main

import (
	"fmt"
	"log"
	"log/slog"
	"os"
	"sync/atomic"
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

// errorOutput is standard error. It wipes an unfinished bar before a message takes its line.
var errorOutput = new(belowBar)

type belowBar struct {
	bar atomic.Pointer[progressbar.ProgressBar]
}

func (b *belowBar) Write(text []byte) (int, error) {
	if bar := b.bar.Load(); bar != nil && !bar.IsFinished() {
		_ = bar.Clear()
	}
	return os.Stderr.Write(text)
}

func progressBar() func(coordinator.Progress) {
	const steps, barColumns = 1000, 28
	log.SetOutput(errorOutput)
	return func(p coordinator.Progress) {
		bar := errorOutput.bar.Load()
		if bar == nil || bar.IsFinished() {
			bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(16),
				progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
				progressbar.OptionOnCompletion(func() { fmt.Fprintln(os.Stderr) }))
			errorOutput.bar.Store(bar)
		}
		text := fmt.Sprintf("%s left, %s, loss %.3f, %s",
			p.Left.Round(time.Second), humanize.SIWithDigits(p.TokensPerSecond, 1, " tokens/s"), p.Loss, p.Stage)
		if columns, _, _ := term.GetSize(int(os.Stderr.Fd())); columns > barColumns {
			text = text[:min(len(text), columns-barColumns)] // a line that wraps cannot be redrawn
		}
		bar.Describe(text)
		_ = bar.Set(int(p.Done * steps)) // training goes on without its bar
	}
}
