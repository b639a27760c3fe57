package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/result/resulttest"
)

func TestCompletion(t *testing.T) {
	dir := t.TempDir()
	if err := resulttest.Write(dir, "metapath2vec", []resulttest.Node{{Type: "venue", ID: "1", Vector: []float32{1}}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command, flag, offers string
		directive             cobra.ShellCompDirective
	}{
		{"train", "model", "metapath2vec++", cobra.ShellCompDirectiveNoFileComp},
		{"coordinator", "partition", "locality", cobra.ShellCompDirectiveNoFileComp},
		{"export", "format", "parquet", cobra.ShellCompDirectiveNoFileComp},
		{"similar", "type", "venue", cobra.ShellCompDirectiveNoFileComp},
		{"train", "dim", "", cobra.ShellCompDirectiveNoFileComp},
		{"train", "init", "", cobra.ShellCompDirectiveFilterDirs},
	} {
		cmd, _, err := rootCommand.Find([]string{c.command})
		if err != nil {
			t.Fatal(err)
		}
		words, directive := completionOf(cmd.Flag(c.flag))(cmd, []string{dir}, "")
		if directive != c.directive || c.offers != "" && !slices.Contains(words, c.offers) {
			t.Errorf("%s --%s offers %q with directive %d", c.command, c.flag, words, directive)
		}
	}
}

func TestEveryCommandHasAnExampleAndPlainDefaults(t *testing.T) {
	for _, group := range []*cobra.Command{rootCommand, evalCommand, benchCommand} {
		for _, cmd := range append(group.Commands(), group) {
			if cmd.Example == "" {
				t.Errorf("%s has no example", cmd.CommandPath())
			}
			for line := range strings.Lines(cmd.Flags().FlagUsages()) {
				if strings.Contains(line, "(default [])") {
					t.Errorf("%s: %s", cmd.CommandPath(), line)
				}
			}
		}
	}
}
