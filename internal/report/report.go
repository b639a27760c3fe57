// Package report renders a result as one HTML page that needs nothing else.
package report

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/result"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle template.CSS
	//go:embed page.js
	pageScript template.JS
)

// The number of nodes on the map. Time grows with its square.
const (
	DefaultSample = 10_000
	MaxSample     = 100_000
)

// Options says what the page shows.
type Options struct {
	Title  string
	Labels []*eval.Labelled
	// Types are the node types on the map. Empty means all.
	Types  []string
	Sample int
	Seed   uint64
}

type page struct {
	Title    string
	Run      *result.Run
	Settings map[string][]string
	Map      *nodeMap
	Curves   []chart
	Scores   []labelScores
	Style    template.CSS
	Script   template.JS
}

// Write renders the page.
func Write(ctx context.Context, w io.Writer, r *result.Result, options Options) error {
	if options.Sample < 1 || options.Sample > MaxSample {
		return fault.BadInput("--sample is %d, but must be from 1 to %d", options.Sample, MaxSample)
	}
	p := page{Title: options.Title, Run: r.Run, Settings: r.Run.Settings.ByFlag(), Style: pageStyle, Script: pageScript}
	var errs [3]error
	p.Curves, errs[0] = trainingCurves(r.Run.Loss)
	p.Map, errs[1] = newNodeMap(ctx, r, options)
	p.Scores, errs[2] = scoreLabels(ctx, options.Labels, options.Seed)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return template.Must(template.New("page").Funcs(formats).Parse(pageTemplate)).Execute(w, p)
}

var formats = template.FuncMap{
	"count":   func(n int) string { return humanize.Comma(int64(n)) },
	"count64": humanize.Comma,
	"percent": func(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) },
	"rate": func(tokens int64, seconds float64) string {
		return humanize.SIWithDigits(float64(tokens)/seconds, 1, "")
	},
	"duration": func(seconds float64) string {
		if seconds < 100 {
			return fmt.Sprintf("%.3g s", seconds)
		}
		return (time.Duration(seconds) * time.Second).String()
	},
}
