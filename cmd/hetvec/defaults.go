package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// addJobFileFlag lets cmd take its flags from a job file and from the environment.
func addJobFileFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", "", "YAML job `file` whose keys are flag names")
}

// applyDefaults fills the flags that the command line left out: first from HETVEC_*
// variables, then from the job file.
func applyDefaults(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if flags.Lookup("config") == nil {
		return nil
	}
	var failed error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "HETVEC_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if err := flags.Set(flag.Name, value); err != nil {
				failed = errors.Join(failed, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	if path := flags.Lookup("config").Value.String(); failed == nil && path != "" {
		return applyJobFile(flags, path)
	}
	return failed
}

func applyJobFile(flags *pflag.FlagSet, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var entries map[string]yaml.Node
	if err := yaml.Unmarshal(text, &entries); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for name, entry := range entries {
		if !anyRoleHasFlag(name) {
			return fmt.Errorf("%s:%d: there is no flag --%s", path, entry.Line, name)
		}
		if flags.Lookup(name) == nil || flags.Changed(name) {
			continue
		}
		values := []*yaml.Node{&entry}
		if entry.Kind == yaml.SequenceNode {
			values = entry.Content
		}
		for _, value := range values {
			var text string
			err := value.Decode(&text)
			if err == nil {
				err = flags.Set(name, text)
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", path, value.Line, err)
			}
		}
	}
	return nil
}

// anyRoleHasFlag lets one job file serve every role while still catching a misspelt key.
func anyRoleHasFlag(name string) bool {
	for _, cmd := range rootCommand.Commands() {
		if cmd.Flags().Lookup("config") != nil && cmd.Flags().Lookup(name) != nil {
			return true
		}
	}
	return false
}
