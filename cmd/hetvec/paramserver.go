package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/paramserver"
)

func init() {
	var dir string
	cmd := &cobra.Command{
		Use:   "paramserver --join ADDRESS",
		Short: "Hold a shard of a cluster's parameters",
		Long: `Join the coordinator at ADDRESS and hold one shard of the parameters until its job ends.

If a server is lost, start another with the same --checkpoint-dir: the job goes on from its last checkpoint.
Its exit status is 0 only if the job finished.`,
		Example: `  hetvec paramserver --join 127.0.0.1:7400
  hetvec paramserver --join head.example:7400 --secret-file secret --checkpoint-dir /data/shards`,
	}
	addMemberCommand(cmd, func(ctx context.Context, options membership.Options) error { return paramserver.Run(ctx, options, dir) })
	cmd.Flags().StringVar(&dir, "checkpoint-dir", "shards", "`folder` for this server's checkpoint files")
}
