// Command hetvec trains and examines embeddings of heterogeneous graphs.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/fault"
)

// Each command's file adds it to one of these.
var (
	rootCommand = &cobra.Command{
		Use:           "hetvec",
		Short:         "Train embeddings of heterogeneous graphs, on one machine or many",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	evalCommand  = &cobra.Command{Use: "eval", Short: "Score a result"}
	benchCommand = &cobra.Command{Use: "bench", Short: "Measure speed"}
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	started := false
	rootCommand.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := applyDefaults(cmd); err != nil {
			return err
		}
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		started = true
		return nil
	}
	rootCommand.AddCommand(evalCommand, benchCommand)
	cmd, err := rootCommand.ExecuteContextC(ctx)
	if err == nil {
		return
	}
	if !started {
		err = fault.BadInput("%w\nSee '%s --help'.", err, cmd.CommandPath())
	}
	fmt.Fprintln(os.Stderr, "hetvec:", err)
	os.Exit(fault.ExitCode(err))
}
