package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/metrics"
)

const (
	secretVariable = "HETVEC_SECRET"
	listenHelp     = "`HOST[:PORT]` for calls; gossip takes the next port"
)

func addTimeoutFlags(flags *pflag.FlagSet, options *membership.Options) {
	flags.DurationVar(&options.Timeout, "timeout", membership.DefaultTimeout, "how long a peer may stay silent before it counts as lost")
	flags.DurationVar(&options.Patience, "patience", membership.DefaultPatience, "how long to wait for a missing role before giving up")
}

func addIdentityFlags(flags *pflag.FlagSet, options *membership.Options) {
	flags.StringVar(&options.Advertise, "advertise", "", "`host` by which the other roles reach this one (default: from --listen or the first connection)")
	addSecretFlag(flags)
}

// addSecretFlag offers no flag for the secret itself, which any user could read in the process list.
func addSecretFlag(flags *pflag.FlagSet) {
	flags.String("secret-file", "", "`file` with the job's secret (default: the variable "+secretVariable+")")
}

func readSecret(cmd *cobra.Command) (string, error) {
	path, _ := cmd.Flags().GetString("secret-file")
	if path == "" {
		return strings.TrimSpace(os.Getenv(secretVariable)), nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", fault.BadInput("--secret-file: %w", err)
	}
	secret := strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
	if secret == "" {
		return "", fault.BadInput("--secret-file: %s is empty", path)
	}
	return secret, nil
}

// addMemberCommand completes the command of a role that joins a coordinator.
func addMemberCommand(cmd *cobra.Command, role func(context.Context, membership.Options) error) {
	var options membership.Options
	var watching observation
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Join, "join", "", "the coordinator's `HOST[:PORT]`")
	cobra.CheckErr(cmd.MarkFlagRequired("join"))
	flags.StringVar(&options.Listen, "listen", "", listenHelp+" (default: free ports on the interface that leads to --join)")
	addIdentityFlags(flags, &options)
	addTimeoutFlags(flags, &options)
	watching.add(flags)
	addJobFileFlag(cmd)
	isChild := flags.Bool(childFlag, false, "")
	cobra.CheckErr(flags.MarkHidden(childFlag))

	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *isChild {
			followParent()
		}
		if options.Secret, err = readSecret(cmd); err != nil {
			return err
		}
		return watching.observe(cmd.Context(), func(logger *slog.Logger, registry *metrics.Registry) error {
			options.Log, options.Metrics = logger, registry
			return role(cmd.Context(), options)
		})
	}
	rootCommand.AddCommand(cmd)
}

// followParent leaves Ctrl-C to the parent, which needs its children for a checkpoint. The parent
// holds the other end of standard input, which therefore closes however the parent ends.
func followParent() {
	signal.Ignore(os.Interrupt)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(fault.ExitFailure)
	}()
}
