package scaling

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
)

// WriteTable prints the curve in tab-separated columns.
func (c *Curve) WriteTable(w io.Writer) {
	fmt.Fprintf(w, "%s: %s tokens\n", c.title(), humanize.Comma(c.Baseline.Tokens))
	if c.Emulation != nil {
		fmt.Fprintf(w, "An emulation on one machine, with %s.\n", c.Emulation)
	}
	fmt.Fprintf(w, "\n%s\twall s\ttrain s\ttokens/s\tspeed-up\tby wall\tefficiency\tover train\tbytes/token\twaiting\tMicro-F1\theld-out loss\n", c.Unit)
	if c.Unit == Workers || c.Points[0].Count != 1 {
		writeRow(w, "train", Point{Run: c.Baseline, OverBaseline: Times{1, 1}})
	}
	for _, p := range c.Points {
		writeRow(w, fmt.Sprint(p.Count), p)
	}
	if slices.ContainsFunc(c.Points, func(p Point) bool { return p.ToLoss != nil }) {
		c.writeTimesToLoss(w)
	}
	if !c.Complete {
		fmt.Fprintln(w, "\nIncomplete: the measurements were cut short.")
	}
}

func writeRow(w io.Writer, name string, p Point) {
	fmt.Fprintf(w, "%s\t%.2f\t%.2f\t%s\t%s\t%s\t%s\t%.2f\t%s\t%s\t%s\t%s\n",
		name, p.Seconds.Wall, p.Seconds.Train, humanize.Comma(int64(p.TokensPerSecond)),
		optional("%.2f", p.Speedup.Train), optional("%.2f", p.Speedup.Wall), optional("%.0f%%", 100*p.Efficiency), p.OverBaseline.Train,
		optional("%.1f", p.BytesPerToken), optional("%.0f%%", 100*p.WaitShare), optional("%.4f", p.MicroF1), optional("%.4f", p.HeldOutLoss))
}

func (c *Curve) writeTimesToLoss(w io.Writer) {
	fmt.Fprintf(w, "\nTime to the held-out loss of train, %.4f\n", c.Baseline.HeldOutLoss)
	fmt.Fprintf(w, "%s\twall s\ttrain s\tspeed-up\tover train\tby wall\tloss by walks\n", c.Unit)
	for _, p := range c.Points {
		t := p.ToLoss
		if t == nil {
			continue
		}
		if t.Reached {
			fmt.Fprintf(w, "%d\t%.2f\t%.2f\t%s\t%.2f\t%.2f\t", p.Count, t.Seconds.Wall, t.Seconds.Train,
				optional("%.2f", t.Speedup.Train), t.OverBaseline.Train, t.OverBaseline.Wall)
		} else {
			fmt.Fprintf(w, "%d\tnot reached\t-\t-\t-\t-\t", p.Count)
		}
		separator := ""
		for _, run := range t.Runs {
			fmt.Fprintf(w, "%s%d: %.4f", separator, run.Walks, run.HeldOutLoss)
			separator = ", "
		}
		fmt.Fprintln(w)
	}
}

func optional(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}
