// Package report renders a result as one HTML page that needs nothing else.
package report

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/config"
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
	Settings []setting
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
	p := page{Title: options.Title, Run: r.Run, Style: pageStyle, Script: pageScript}
	var errs [4]error
	p.Settings, errs[0] = listSettings(r.Run.Settings)
	p.Curves, errs[1] = trainingCurves(r.Run.Loss)
	p.Map, errs[2] = newNodeMap(ctx, r, options)
	p.Scores, errs[3] = scoreLabels(ctx, options.Labels, options.Seed)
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

type setting struct{ Name, Value string }

// listSettings goes through JSON so that a new setting appears here under its flag's name.
func listSettings(settings config.Settings) ([]setting, error) {
	text, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&fields)
	list := appendSettings(nil, "", fields)
	slices.SortStableFunc(list, func(a, b setting) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

func appendSettings(list []setting, name string, value any) []setting {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			list = appendSettings(list, name, field)
		}
	case []any:
		for _, item := range value {
			list = appendSettings(list, name, item)
		}
	default:
		list = append(list, setting{name, fmt.Sprint(value)})
	}
	return list
}
