package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/inspect"
)

func init() {
	var (
		opts     input.Options
		settings config.Settings
	)
	cmd := &cobra.Command{
		Use:   "inspect GRAPH...",
		Short: "Describe a graph and what training on it will take",
		Long: `Print a graph's node types, relations, degrees and usable metapaths, and the memory
that its vectors will take. A dead end is a node that cannot take a step, so a walk that
needs that step stops there.`,
		Example: "  hetvec inspect academic\n  hetvec inspect follows.csv --types user,user --directed --json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := settings.Normalize(); err != nil {
				return err
			}
			opts.Logger = slog.Default()
			g, err := input.Load(cmd.Context(), paths, opts)
			if err != nil {
				return err
			}
			defer g.Close()
			summary, err := inspect.Describe(g, settings.Dim, settings.Metapaths)
			if err != nil {
				return err
			}
			return printResult(cmd, summary, func(w io.Writer) { printGraphSummary(w, summary) })
		},
	}
	opts.AddFlags(cmd.Flags())
	cmd.Flags().Var(config.Positive(&settings.Dim), "dim", "values in a vector, for the memory estimate (default 128)")
	cmd.Flags().StringSliceVar(&settings.Metapaths, "metapath", nil, "check this metapath instead of listing usable ones; may be repeated")
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}

func printGraphSummary(w io.Writer, s *inspect.Summary) {
	yes := map[bool]string{true: "yes", false: "no"}
	fmt.Fprintf(w, "%d nodes, %d edges, fingerprint %s\n", s.Nodes, s.Edges, s.Fingerprint)
	fmt.Fprintln(w, "\ntype\tnodes\tisolated\tnamed\tfeatures")
	for _, t := range s.Types {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\n", t.Name, t.Nodes, t.Isolated, t.Named, t.Features)
	}
	fmt.Fprintln(w, "\nrelation\tfrom\tto\tedges\tdirected\tweighted")
	for _, r := range s.Relations {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\t%s\n", r.Name, r.From, r.To, r.Edges, yes[r.Directed], yes[r.Weighted])
	}
	fmt.Fprintln(w, "\ndegree of\tby\tmin\tmedian\tmean\tmax\tdead ends")
	for _, d := range s.Degrees {
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%.1f\t%d\t%d\n", d.From, d.Relation, d.Min, d.Median, d.Mean, d.Max, d.DeadEnds)
	}
	fmt.Fprintln(w, "\nmetapath\tstart nodes\tdefault")
	for _, m := range s.Metapaths {
		fmt.Fprintf(w, "%s\t%d\t%s\n", m.Text, m.Starts, yes[m.Default])
	}
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	fmt.Fprintf(w, "\nAt dimension %d, a walk model needs about %s, with %s of parameters and %s of graph.\n",
		s.Memory.Dim, size(s.Memory.Total), size(s.Memory.Parameters), size(s.Memory.Graph))
}
