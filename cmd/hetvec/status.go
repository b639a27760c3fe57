package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/membership"
)

func init() {
	cmd := &cobra.Command{
		Use:     "status ADDRESS",
		Short:   "Show a running cluster's members, progress and last checkpoint",
		Long:    "Ask the coordinator at ADDRESS what its job is doing. This needs the job's secret, if it has one.",
		Example: "  hetvec status 127.0.0.1:7400",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			secret, err := readSecret(cmd)
			if err != nil {
				return err
			}
			status, err := coordinator.AskStatus(cmd.Context(), membership.Options{Join: args[0], Secret: secret})
			if err != nil {
				return err
			}
			return printResult(cmd, status, func(w io.Writer) { printStatus(w, status) })
		},
	}
	addSecretFlag(cmd.Flags())
	addJobFileFlag(cmd)
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}

func printStatus(w io.Writer, status *coordinator.Status) {
	fmt.Fprintf(w, "State\t%s\n", status.State)
	if p := status.Progress; p.Stage != "" {
		fmt.Fprintf(w, "Progress\t%.1f%% of %s, %s, loss %.3f, %s left\n",
			100*p.Done, p.Stage, humanize.SIWithDigits(p.TokensPerSecond, 1, "tokens/s"), p.Loss, p.Left.Round(time.Second))
	}
	fmt.Fprintf(w, "Checkpoint\t%s\n", cmp.Or(status.Checkpoint, "none yet"))
	fmt.Fprintf(w, "Partition\tbalance %.3f, edge cut %.3f\n", status.Partition.Balance, status.Partition.EdgeCut)
	for _, member := range status.Members {
		fmt.Fprintf(w, "%s\t%s\n", member.Name, member.Address)
	}
}
