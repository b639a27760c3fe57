// Command hetvec trains and examines embeddings of heterogeneous graphs.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/fault"
)

// Each command's file adds it to one of these.
var (
	rootCommand = &cobra.Command{
		Use:   "hetvec",
		Short: "Train embeddings of heterogeneous graphs, on one machine or many",
		Example: `  hetvec generate --out graph --authors 5000
  hetvec train graph --out result
  hetvec similar result venue:0
  source <(hetvec completion bash)`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	evalCommand  = newGroup("eval", "Score a result", "  hetvec eval classify result --labels graph/labels/author.tsv")
	benchCommand = newGroup("bench", "Measure speed", "  hetvec bench scaling graph --threads 1,2 --out threads")
)

func newGroup(name, short, example string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Example: example, Args: needSubcommand, Run: runNothing}
}

func runNothing(*cobra.Command, []string) {}

// needSubcommand fails a group that is called by itself, where cobra would print help and succeed.
// Cobra asks it only of a command that has a Run.
func needSubcommand(group *cobra.Command, args []string) error {
	var names []string
	for _, cmd := range group.Commands() {
		names = append(names, cmd.Name())
	}
	if len(args) > 0 {
		return fmt.Errorf("%s has no command %q; choose from %s", group.Name(), args[0], strings.Join(names, ", "))
	}
	return fmt.Errorf("%s needs a command; choose from %s", group.Name(), strings.Join(names, ", "))
}

// needTopic fails help for a command that does not exist, where cobra would succeed.
func needTopic(_ *cobra.Command, args []string) error {
	cmd, rest, err := rootCommand.Find(args)
	if err == nil && len(rest) > 0 && cmd.HasSubCommands() {
		return needSubcommand(cmd, rest)
	}
	return err
}

// addBuiltIns adds cobra's own commands, made as strict as the others.
func addBuiltIns() {
	rootCommand.InitDefaultHelpCmd()
	rootCommand.InitDefaultCompletionCmd()
	for _, cmd := range rootCommand.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = needTopic
		case "completion":
			cmd.Args, cmd.Run = needSubcommand, runNothing
		}
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A later signal ends the process at once. timeout(1) sends its one signal twice, so not straight away.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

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
	addCompletions(rootCommand)
	addBuiltIns()
	cmd, err := rootCommand.ExecuteContextC(ctx)
	if err == nil {
		return
	}
	if !started {
		err = fault.BadInput("%w\nSee '%s --help'.", err, cmd.CommandPath())
	}
	fmt.Fprintln(errorOutput, "hetvec:", strings.ReplaceAll(err.Error(), context.Canceled.Error(), fault.ErrInterrupted.Error()))
	os.Exit(fault.ExitCode(err))
}
