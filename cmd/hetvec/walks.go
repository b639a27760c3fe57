package main

import (
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/export"
	"github.com/hetvec/hetvec/internal/input"
)

func init() {
	var (
		settings config.Settings
		reading  = input.Options{SkipFeatures: true}
		limit    int
	)
	cmd := &cobra.Command{
		Use:   "walks GRAPH...",
		Short: "Print the walks that training sees",
		Long: `Print the walks that train would draw with the same flags, one to a line, as type:id words.

Types left out by --keep and nodes thinned out by --subsample are already gone, so --window counts
these words. Spaces, control characters and % in an id are percent-encoded, as in the word2vec export.`,
		Example: `  hetvec walks graph/ --length 9 --limit 3
  hetvec walks graph/ --metapath author-paper-venue-paper-author --keep author,venue > walks.txt`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			reading.Logger = slog.Default()
			g, err := input.Load(cmd.Context(), paths, reading)
			if err != nil {
				return err
			}
			defer g.Close()
			return export.Walks(cmd.Context(), cmd.OutOrStdout(), g, settings, limit)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(config.Positive(&limit), "limit", "most walks to print (default all)")
	var all pflag.FlagSet
	settings.AddFlags(&all)
	for _, name := range []string{"model", "metapath", "keep", "walks", "length", "epochs", "subsample", "seed"} {
		flags.AddFlag(all.Lookup(name))
	}
	flags.Lookup("model").Usage = "metapath2vec (default), metapath2vec++ or deepwalk"
	reading.AddTableFlags(flags)
	rootCommand.AddCommand(cmd)
}
