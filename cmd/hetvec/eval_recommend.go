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
	var (
		tables   heldOutFlags
		protocol string
		top      = 10
	)
	cmd := &cobra.Command{
		Use:   "recommend DIR --train GRAPH --test TABLE",
		Short: "Score top-k lists, beside popularity",
		Long: `Rank items for each user by dot product, and score the top of each list against held-out edges,
beside a ranking by popularity. Users are the training table's first column, and items its second.

The full protocol ranks all items except those that the user has in training. The paper
protocol is that of BiNE's authors: it ranks only the test table's items, keeps the training
items in, and wants each user's heaviest test items.`,
		Example: `  hetvec eval recommend out --train held/train --test held/test/plays.tsv
  hetvec eval recommend out --train train.tsv --test test.tsv --protocol paper --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return tables.open(cmd, args[0], func(r *result.Result, train *graph.Graph, test *ranking.Test) error {
				report, err := ranking.EvaluateLists(cmd.Context(), r, train, test, protocol, top)
				if err != nil {
					return err
				}
				return printResult(cmd, report, func(w io.Writer) { printListReport(w, report) })
			})
		},
	}
	tables.add(cmd)
	cmd.Flags().StringVar(&protocol, "protocol", ranking.Full, "full or paper")
	cmd.Flags().Var(config.Positive(&top), "top", "length of each list")
	evalCommand.AddCommand(cmd)
}

func printListReport(w io.Writer, report *ranking.ListReport) {
	fmt.Fprintf(w, "Protocol %s: %s; %d users scored.\n", report.Protocol, report.Summary(), report.Users)
	printCoverage(w, report.Coverage)
	fmt.Fprintln(w, "\nranking\tprecision\trecall\tF1\tNDCG\tMAP\tMRR\tdistinct items")
	row := func(name string, s ranking.ListScores) {
		fmt.Fprintf(w, "%s\t%.4f\t%.4f\t%.4f\t%.4f\t%.4f\t%.4f\t%d\n", name, s.Precision, s.Recall, s.F1, s.NDCG, s.MAP, s.MRR, s.DistinctItems)
	}
	row("model", report.Model)
	row("popularity", report.Popularity)
}
