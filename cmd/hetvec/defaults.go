package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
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
	entries, err := readJobFile(path)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, owner := entries[name], flagsWith(name, flags)
		switch {
		case name == "config":
			err = errors.New("a job file cannot name another")
		case owner == nil:
			err = fmt.Errorf("there is no flag --%s", name)
		case !owner.Changed(name):
			err = setFromYAML(owner, name, &entry)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, entry.Line, err)
		}
	}
	return nil
}

func readJobFile(path string) (entries map[string]yaml.Node, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document map[string]yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, fmt.Errorf("%s: a job file has lines such as \"dim: 64\": %w", path, err)
		case len(entries) == 0:
			entries = document
		case len(document) > 0:
			return nil, fmt.Errorf("%s: a job file is one YAML document; remove the --- between its settings", path)
		}
	}
}

func setFromYAML(flags *pflag.FlagSet, name string, entry *yaml.Node) error {
	if entry.Kind == yaml.AliasNode {
		entry = entry.Alias
	}
	values := []*yaml.Node{entry}
	if _, takesList := flags.Lookup(name).Value.(pflag.SliceValue); takesList && entry.Kind == yaml.SequenceNode {
		values = entry.Content
	}
	for _, value := range values {
		var text *string
		if err := value.Decode(&text); err != nil || text == nil {
			return fmt.Errorf("%s needs one value here", name)
		}
		if err := flags.Set(name, *text); err != nil {
			return err
		}
	}
	return nil
}

// flagsWith returns own if that has the flag, and otherwise another role's flags, or nil. So one
// job file serves every role, and each refuses a mistake that would stop any of them.
func flagsWith(name string, own *pflag.FlagSet) *pflag.FlagSet {
	if own.Lookup(name) != nil {
		return own
	}
	for _, cmd := range rootCommand.Commands() {
		if cmd.Flags().Lookup("config") != nil && cmd.Flags().Lookup(name) != nil {
			return cmd.Flags()
		}
	}
	return nil
}
