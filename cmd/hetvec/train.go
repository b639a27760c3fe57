package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/metrics"
)

// clusterOnlyFlags mean nothing to training in one process.
var clusterOnlyFlags = []string{"partition", "round-tokens", "float32", "worker-memory", "timeout", "patience"}

func init() {
	var flags jobFlags
	var clusterFlag string
	cmd := &cobra.Command{
		Use:   "train GRAPH... --out DIR",
		Short: "Train embeddings on this machine",
		Long: `Train a vector for every node of GRAPH, which is edge tables or a folder of them, and write them to DIR.

An unfinished run goes on from its last checkpoint when the same command is run again.
With --workers or --servers, the roles of a cluster run as local processes.

The defaults shown for shared flags are those of the walk models; see docs/bine.md and docs/nshe.md for the others.`,
		Example: `  hetvec train graph/ --out result
  hetvec train author_paper.tsv paper_venue.tsv --out result --metapath author-paper-venue-paper-author
  hetvec train graph/ --out result --workers 4 --servers 2`,
		// Args runs before the environment and the job file are read, which may serve other roles too.
		Args: func(cmd *cobra.Command, _ []string) error {
			for _, name := range clusterOnlyFlags {
				if cmd.Flags().Changed(name) {
					clusterFlag = name
				}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if flags.cluster.Workers > 0 || flags.cluster.Servers > 0 {
				flags.job.Cluster, flags.cluster.Launch = &flags.cluster, flags.launchProcess
			} else if clusterFlag != "" {
				return fault.BadInput("--%s applies only to a cluster; add --workers, or leave it out", clusterFlag)
			}
			return flags.train(cmd, paths)
		},
	}
	flags.add(cmd)
	cmd.Flags().Var(config.Positive(&flags.job.Threads), "threads", "training threads, of each worker if there are workers (default: share out all cores)")
	cmd.Flags().Var((*byteSize)(&flags.job.MemoryLimit), "memory", "memory that training may use, such as 8GiB (default all)")
	cmd.Flags().Var((*byteSize)(&flags.cluster.WorkerMemory), "worker-memory", workerMemoryHelp)
	rootCommand.AddCommand(cmd)
}

// jobFlags is what train and coordinator have in common.
type jobFlags struct {
	observation
	job     coordinator.Job
	cluster coordinator.Cluster
	paths   []string
	reading input.Options
}

func (f *jobFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	addOutFlag(cmd, &f.job.Out, "result `folder`")
	flags.StringArrayVar(&f.paths, "graph", nil, "GRAPH, for a job file or the environment")
	f.job.Settings.AddFlags(flags)
	f.reading.AddFlags(flags)
	flags.BoolVar(&f.job.Overwrite, "overwrite", false, "start afresh, whatever the result folder holds")
	flags.DurationVar(&f.job.CheckpointEvery, "checkpoint-every", coordinator.DefaultCheckpointEvery, "training time between checkpoints")

	flags.Var(config.Positive(&f.cluster.Workers), "workers", "workers to begin with (default 1 in a cluster)")
	flags.Var(config.Positive(&f.cluster.Servers), "servers", "parameter servers (default 1 in a cluster)")
	flags.StringVar(&f.cluster.Partition, "partition", "hash", "how start nodes are divided among workers: hash or locality")
	flags.Var(config.Positive(&f.cluster.RoundTokens), "round-tokens", "tokens that a worker trains between two exchanges of rows (default: by the size of the job)")
	flags.BoolVar(&f.cluster.Exact, "float32", false, "send rows as float32 instead of int8")
	addTimeoutFlags(flags, &f.cluster.Network)
	f.observation.add(flags)
	addJobFileFlag(cmd)
	addJSONFlag(cmd)
}

func (f *jobFlags) train(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = f.paths
	}
	if len(paths) == 0 {
		return fault.BadInput("name the graph to train on\nSee '%s --help'.", cmd.CommandPath())
	}
	if f.job.CheckpointEvery == 0 { // which the job would take for the default
		return fault.BadInput("--checkpoint-every must be positive; for no checkpoints, give a time longer than the job")
	}
	return f.observe(cmd.Context(), func(logger *slog.Logger, registry *metrics.Registry) (err error) {
		job := f.job
		job.Logger, job.Metrics, job.OnProgress = logger, registry, showProgress(logger)
		f.reading.Logger = logger
		if job.Graph, err = f.load(cmd.Context(), paths, registry); err != nil {
			if job.Cluster != nil && job.Cluster.Launch == nil && errors.Is(err, fault.ErrBadInput) {
				_ = job.Cluster.Dismiss(cmd.Context(), err) // members that are not told give up in time
			}
			return err
		}
		run, err := coordinator.Train(cmd.Context(), job)
		if err != nil {
			return err
		}
		return printResult(cmd, run, func(w io.Writer) { printRun(w, run, job.Out) })
	})
}

func (f *jobFlags) load(ctx context.Context, paths []string, registry *metrics.Registry) (*graph.Graph, error) {
	if err := input.RefuseOutput(paths, f.job.Out); err != nil {
		return nil, err
	}
	reading := metrics.NewReading(registry)
	reading.Set(1)
	defer reading.Set(0)
	return input.Load(ctx, paths, f.reading)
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
