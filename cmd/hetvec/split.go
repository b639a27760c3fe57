package main

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/split"
)

func init() {
	var (
		out     string
		options split.Options
		reading = input.Options{SkipFeatures: true}
	)
	cmd := &cobra.Command{
		Use:   "split GRAPH... --out DIR",
		Short: "Hold out edges for eval link and eval recommend",
		Long: `Hold out a random share of one relation's pairs of nodes.

DIR/test has those pairs, and DIR/train the rest of the graph with its names. No edge in
DIR/train joins a held-out pair, in either direction or by any relation. Repeated edges are
written once. Features are not copied, and --directed must be given to each later command.

DIR must be new or empty.`,
		Example: `  hetvec split plays.tsv --out held
  hetvec split academic --relation author_paper --share 0.1 --seed 2 --out held`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := input.RefuseOutput(paths, out); err != nil {
				return err
			}
			reading.Logger = slog.Default()
			g, err := input.Load(cmd.Context(), paths, reading)
			if err != nil {
				return err
			}
			defer g.Close()
			summary, err := split.Write(cmd.Context(), g, out, options)
			if err != nil {
				return err
			}
			return printResult(cmd, summary, func(w io.Writer) { printSplit(w, summary, out) })
		},
	}
	addOutFlag(cmd, &out, "`folder` to write")
	cmd.Flags().StringVar(&options.Relation, "relation", "", "relation to hold edges out of, if the graph has several")
	cmd.Flags().Float64Var(&options.Share, "share", 0.2, "share of its pairs to hold out")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 0, "seed of the choice")
	reading.AddTableFlags(cmd.Flags())
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}

func printSplit(w io.Writer, s *split.Summary, dir string) {
	fmt.Fprintf(w, "%s\t%s edges\n", filepath.Join(dir, s.Train), humanize.Comma(s.TrainEdges))
	fmt.Fprintf(w, "%s\t%s edges\n", filepath.Join(dir, s.Test), humanize.Comma(s.TestEdges))
	if s.Dropped > 0 {
		fmt.Fprintf(w, "Dropped %s edges of other relations, which joined held-out pairs.\n", humanize.Comma(s.Dropped))
	}
}
