package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/eval"
)

func init() {
	var labels labelFlags
	splits := eval.Splits{Repeats: 10}
	cmd := &cobra.Command{
		Use:   "classify DIR --labels FILE",
		Short: "Score by Micro- and Macro-F1 of logistic regression",
		Long: `Fit logistic regression to part of the labelled nodes, and score it on the rest.
The model is scikit-learn's default, one against the rest if nodes have several labels.

Labels that come with a train and test split are scored on it, unless --shares is given.
Nodes that are untrained or not in the result are left out and counted.`,
		Example: `  hetvec eval classify out --labels graph/labels/author.tsv
  hetvec eval classify out --labels graph --type author --shares 0.8 --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			types, err := scoreEachType(cmd, args[0], &labels, func(l *eval.Labelled) (eval.Classification, error) {
				return l.Classify(cmd.Context(), splits)
			})
			if err != nil {
				return err
			}
			return printResult(cmd, types, func(w io.Writer) { printClassifications(w, types) })
		},
	}
	labels.addRequired(cmd)
	cmd.Flags().Float64SliceVar(&splits.Shares, "shares", nil, "`shares` of the labels to train on (default 0.05,0.1,0.2,0.5,0.8,0.9)")
	cmd.Flags().Lookup("shares").DefValue = "" // pflag would print this kind of empty list
	cmd.Flags().Var(config.Positive(&splits.Repeats), "repeats", "random splits for each share")
	cmd.Flags().Uint64Var(&splits.Seed, "seed", 0, "seed of the splits")
	addJSONFlag(cmd)
	evalCommand.AddCommand(cmd)
}

func printClassifications(w io.Writer, types []eval.Classification) {
	withSpread := func(mean, deviation float64) string {
		if deviation == 0 {
			return fmt.Sprintf("%.4f", mean)
		}
		return fmt.Sprintf("%.4f ± %.4f", mean, deviation)
	}
	for i, t := range types {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s\n%s\nshare\ttrain\ttest\tMicro-F1\tMacro-F1\n", t.Coverage, t.Protocol)
		for _, s := range t.Scores {
			fmt.Fprintf(w, "%.3g%%\t%d\t%d\t%s\t%s\n", 100*s.Share, s.Train, s.Test, withSpread(s.MicroF1, s.MicroF1Std), withSpread(s.MacroF1, s.MacroF1Std))
		}
	}
}
