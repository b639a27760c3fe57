// Package scaling measures how training speeds up with threads or workers, on real processes.
package scaling

import (
	"bufio"
	"encoding/json"
	"os"
	"slices"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/whole"
)

// FormatVersion is that of a curve's JSON file.
const FormatVersion = 1

// What a curve counts.
const (
	Threads = "threads"
	Workers = "workers"
)

// Curve is one job measured at several counts.
type Curve struct {
	FormatVersion int    `json:"format_version"`
	Label         string `json:"label"`
	// Unit is Threads or Workers.
	Unit string `json:"unit"`
	// Emulation is nil if the hosts were real.
	Emulation *Emulation      `json:"emulation,omitempty"`
	Graph     string          `json:"graph"`
	Settings  config.Settings `json:"settings"`
	// Flags are those that every run was given.
	Flags []string `json:"flags"`
	// Baseline is plain `train` with the means of one thread or one worker.
	Baseline Run     `json:"baseline"`
	Points   []Point `json:"points"`
	// Complete is false if the time limit, a signal or a failure cut the measurements short.
	Complete bool `json:"complete"`
}

// Times is a duration, or a ratio of durations, by both clocks.
type Times struct {
	// Train is the run's own train_seconds.
	Train float64 `json:"train"`
	// Wall runs from launching the processes until the one that writes the result has ended.
	Wall float64 `json:"wall"`
}

func (t Times) over(other Times) Times { return Times{t.Train / other.Train, t.Wall / other.Wall} }

// Run is one complete job. A score that does not apply is zero.
type Run struct {
	Walks           int     `json:"walks"`
	Tokens          int64   `json:"tokens"`
	Seconds         Times   `json:"seconds"`
	TokensPerSecond float64 `json:"tokens_per_second"`
	BytesPerToken   float64 `json:"bytes_per_token,omitzero"`
	WaitShare       float64 `json:"wait_share,omitzero"`
	MicroF1         float64 `json:"micro_f1,omitzero"`
	HeldOutLoss     float64 `json:"held_out_loss,omitzero"`
}

// Point is the job at one count.
type Point struct {
	Count int `json:"count"`
	Run
	// Speedup and Efficiency compare with a count of 1, and are zero if that was not measured.
	Speedup      Times   `json:"speedup,omitzero"`
	Efficiency   float64 `json:"efficiency,omitzero"`
	OverBaseline Times   `json:"over_baseline"`
	ToLoss       *ToLoss `json:"to_baseline_loss,omitempty"`
}

// ToLoss is the time that one count takes to reach the baseline's held-out loss.
type ToLoss struct {
	Reached bool  `json:"reached"`
	Seconds Times `json:"seconds,omitzero"`
	// Speedup compares with a count of 1, and is zero unless that reached the loss too.
	Speedup      Times `json:"speedup,omitzero"`
	OverBaseline Times `json:"over_baseline,omitzero"`
	// Runs are the jobs that the search compared, by ascending work.
	Runs []Run `json:"runs"`
}

func (t *ToLoss) reached() bool { return t != nil && t.Reached }

// compare fills every ratio from the times.
func (c *Curve) compare() {
	one := slices.IndexFunc(c.Points, func(p Point) bool { return p.Count == 1 })
	for i := range c.Points {
		p := &c.Points[i]
		p.OverBaseline = c.Baseline.Seconds.over(p.Seconds)
		if one >= 0 {
			p.Speedup = c.Points[one].Seconds.over(p.Seconds)
			p.Efficiency = p.Speedup.Train / float64(p.Count)
		}
		if p.ToLoss.reached() {
			p.ToLoss.OverBaseline = c.Baseline.Seconds.over(p.ToLoss.Seconds)
			if one >= 0 && c.Points[one].ToLoss.reached() {
				p.ToLoss.Speedup = c.Points[one].ToLoss.Seconds.over(p.ToLoss.Seconds)
			}
		}
	}
}

// title is the label, which never hides an emulation.
func (c *Curve) title() string {
	if c.Emulation != nil {
		return c.Label + " (emulation)"
	}
	return c.Label
}

// Save writes the curve as JSON.
func (c *Curve) Save(path string) error {
	return whole.WriteFile(path, func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(c)
	})
}

// Load reads what Save wrote.
func Load(path string) (*Curve, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.BadInput("%w", err)
	}
	c := new(Curve)
	if err := json.Unmarshal(text, c); err != nil {
		return nil, fault.BadInput("%s is not the JSON of `bench scaling`: %w", path, err)
	}
	if c.FormatVersion != FormatVersion {
		return nil, fault.BadInput("%s has format version %d, and this hetvec reads curves of version %d", path, c.FormatVersion, FormatVersion)
	}
	if len(c.Points) == 0 || slices.ContainsFunc(c.Points, func(p Point) bool { return p.Count < 1 }) {
		return nil, fault.BadInput("%s holds no curve of `bench scaling`", path)
	}
	return c, nil
}
