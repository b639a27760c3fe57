package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
)

func init() {
	var job coordinator.Job
	var reading input.Options
	cmd := &cobra.Command{
		Use:   "train GRAPH... --out DIR",
		Short: "Train embeddings on this machine",
		Long:  "Train a vector for every node of GRAPH, which is edge tables or a folder of them, and write them to DIR.",
		Example: `  hetvec train graph/ --out result
  hetvec train author_paper.tsv paper_venue.tsv --out result --metapath author-paper-venue-paper-author`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			job.Logger = slog.Default()
			job.OnProgress = showProgress(job.Logger)
			if job.Graph, err = input.Load(cmd.Context(), paths, reading); err != nil {
				return err
			}
			run, err := coordinator.Train(cmd.Context(), job)
			if err != nil {
				return err
			}
			return printResult(cmd, run, func(w io.Writer) { printRun(w, run, job.Out) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&job.Out, "out", "", "result `folder`")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	job.Settings.AddFlags(flags)
	reading.AddFlags(flags)
	flags.Var(config.Positive(&job.Threads), "threads", "training threads (default all cores)")
	flags.Var((*byteSize)(&job.MemoryLimit), "memory", "memory that training may use, such as 8GiB (default all)")
	addJobFileFlag(cmd)
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}

func printRun(w io.Writer, run *result.Run, dir string) {
	fmt.Fprintf(w, "Trained %s nodes on %s tokens in %.1f s. The result is in %s.\n",
		humanize.Comma(int64(run.Nodes-run.Untrained)), humanize.Comma(run.Tokens), run.TrainSeconds, dir)
	for _, t := range run.Types {
		if t.Untrained > 0 {
			fmt.Fprintf(w, "Untrained, with a vector of zeros: %s of %s %s nodes, which no sample reached.\n",
				humanize.Comma(int64(t.Untrained)), humanize.Comma(int64(t.Nodes)), t.Name)
		}
	}
}
