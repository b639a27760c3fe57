package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/eval"
)

func init() {
	var labels labelFlags
	var seed uint64
	cmd := &cobra.Command{
		Use:   "cluster DIR --labels FILE",
		Short: "Score by the NMI of k-means",
		Long: `Split the labelled nodes into as many clusters as there are classes, by k-means on vectors
of length 1, and give the normalized mutual information of clusters and classes.

Nodes that are untrained, not in the result or of several classes are left out and counted.`,
		Example: `  hetvec eval cluster out --labels graph/labels/author.tsv`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			types, err := scoreEachType(cmd, args[0], &labels, func(l *eval.Labelled) (eval.ClusterScore, error) {
				return l.Cluster(cmd.Context(), seed)
			})
			if err != nil {
				return err
			}
			return printResult(cmd, types, func(w io.Writer) {
				for _, t := range types {
					fmt.Fprintln(w, t.Coverage)
					if t.SeveralLabels > 0 {
						fmt.Fprintf(w, "also left out %d with several labels\n", t.SeveralLabels)
					}
					fmt.Fprintf(w, "NMI %.4f (k-means, %d clusters, best of %d starts)\n", t.NMI, t.Clusters, eval.KMeansStarts)
				}
			})
		},
	}
	labels.addRequired(cmd)
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed of the starts")
	addJSONFlag(cmd)
	evalCommand.AddCommand(cmd)
}
