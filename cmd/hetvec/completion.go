package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/export"
	"github.com/hetvec/hetvec/internal/ranking"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/partition"
)

// flagChoices holds the values of the flags that take one of a few words, whatever their command.
var flagChoices = map[string][]string{
	"model":             config.Models,
	"variant":           config.Variants,
	"objective":         {config.RankingObjective, config.PaperObjective},
	"negative-sampling": {config.LSHNegatives, config.FrequencyNegatives},
	"partition":         {partition.Hash, partition.Locality},
	"protocol":          {ranking.Full, ranking.Paper},
	"format":            export.Formats,
}

// addCompletions tells the shell what the flags of cmd and its subcommands take.
func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := completionOf(flag); complete != nil {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
		}
	})
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

// completionOf returns nil for a flag that may be a file, which is what a shell offers anyway.
func completionOf(flag *pflag.Flag) cobra.CompletionFunc {
	switch takes, _ := pflag.UnquoteUsage(flag); {
	case flagChoices[flag.Name] != nil:
		return cobra.FixedCompletions(flagChoices[flag.Name], cobra.ShellCompDirectiveNoFileComp)
	case flag.Name == "type" || flag.Name == "from":
		return completeTypes
	case takes == "folder":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case !strings.HasPrefix(flag.Value.Type(), "string"):
		return cobra.NoFileCompletions
	}
	return nil
}

// completeTypes offers the node types of the result that the first argument names.
func completeTypes(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		if run, err := result.ReadRun(args[0]); err == nil {
			for _, t := range run.Types {
				names = append(names, t.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
