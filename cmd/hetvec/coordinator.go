package main

import "github.com/spf13/cobra"

func init() {
	var flags jobFlags
	cmd := &cobra.Command{
		Use:   "coordinator GRAPH... --out DIR",
		Short: "Run a job on a cluster of workers and parameter servers",
		Long: `Read GRAPH, lease its work to workers, direct the parameter servers, and write the result to DIR.

The roles start in any order and share no files. Any address but loopback needs the job's secret.
If the coordinator is lost, run the same command again: the job goes on from its last checkpoint.`,
		Example: `  hetvec coordinator graph/ --out result --workers 2 --servers 2
  hetvec coordinator graph/ --out result --workers 8 --servers 8 --listen 0.0.0.0 --secret-file secret`,
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if flags.cluster.Network.Secret, err = readSecret(cmd); err != nil {
				return err
			}
			flags.job.Cluster = &flags.cluster
			return flags.train(cmd, paths)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&flags.cluster.Network.Listen, "listen", "127.0.0.1:7400", listenHelp)
	addIdentityFlags(cmd.Flags(), &flags.cluster.Network)
	cmd.Flags().DurationVar(&flags.cluster.Network.Farewell, "farewell", 0, "if the job is over before it starts, how long to wait for members that must be told")
	rootCommand.AddCommand(cmd)
}
