package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/ranking"
	"github.com/hetvec/hetvec/internal/result"
)

func init() {
	var tables heldOutFlags
	options := ranking.LinkOptions{Rivals: 100}
	cmd := &cobra.Command{
		Use:   "link DIR --train GRAPH --test TABLE",
		Short: "Score held-out edges, beside a degree baseline",
		Long: `Measure how well the score of a pair of vectors tells held-out edges from other pairs, beside
the product of the pair's training degrees. It suits any model.

A negative keeps an edge's first node and replaces its second, and is an edge of neither table.
Negatives are drawn twice: uniformly, where popularity alone scores well, and in proportion to
degree, where it does not.`,
		Example: `  hetvec eval link out --train held/train --test held/test/plays.tsv
  hetvec eval link out --train train.tsv --test test.tsv --cosine --negatives 1000`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return tables.open(cmd, args[0], func(r *result.Result, train *graph.Graph, test *ranking.Test) error {
				report, err := ranking.EvaluateLinks(cmd.Context(), r, train, test, options)
				if err != nil {
					return err
				}
				return printResult(cmd, report, func(w io.Writer) { printLinkReport(w, report) })
			})
		},
	}
	tables.add(cmd)
	cmd.Flags().Var(config.Positive(&options.Rivals), "negatives", "negatives that each edge is ranked among, for MRR")
	cmd.Flags().BoolVar(&options.Cosine, "cosine", false, "score a pair by cosine instead of dot product")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 0, "seed of the negatives")
	evalCommand.AddCommand(cmd)
}

func printLinkReport(w io.Writer, report *ranking.LinkReport) {
	fmt.Fprintf(w, "Protocol %s.\n", report.Protocol)
	printCoverage(w, report.Coverage)
	fmt.Fprintln(w, "\nnegatives\tscore\tAUC-ROC\tAUC-PR\tMRR\tpairs scored")
	rows := func(negatives string, c ranking.LinkComparison) {
		const row = "%s\t%s\t%.4f\t%.4f\t%.4f\t%d\n"
		fmt.Fprintf(w, row, negatives, "model", c.Model.AUCROC, c.Model.AUCPR, c.Model.MRR, c.Scored)
		fmt.Fprintf(w, row, negatives, "degree", c.Degree.AUCROC, c.Degree.AUCPR, c.Degree.MRR, c.Scored)
	}
	rows("uniform", report.Uniform)
	rows("by degree", report.ByDegree)
}
