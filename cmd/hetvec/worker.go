package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/worker"
)

const workerMemoryHelp = "memory for a worker's rounds, beside its copy of the graph (default 1GiB)"

func init() {
	var resources worker.Resources
	cmd := &cobra.Command{
		Use:   "worker --join ADDRESS",
		Short: "Train for a cluster",
		Long: `Join the coordinator at ADDRESS and train until its job ends.

A worker gets the graph and the settings from the coordinator. It may join or leave at any time.
Its exit status is 0 only if the job finished.`,
		Example: `  hetvec worker --join 127.0.0.1:7400
  hetvec worker --join head.example:7400 --secret-file secret --memory 4GiB`,
	}
	addMemberCommand(cmd, func(ctx context.Context, options membership.Options) error {
		return worker.Run(ctx, options, resources)
	})
	cmd.Flags().Var(config.Positive(&resources.Threads), "threads", "training threads (default all cores)")
	cmd.Flags().Var((*byteSize)(&resources.Memory), "memory", workerMemoryHelp)
}
