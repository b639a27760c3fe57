package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/whole"
)

// addOutFlag declares a required --out that cannot be standard output.
func addOutFlag(cmd *cobra.Command, path *string, usage string) {
	cmd.Flags().Var((*diskPath)(path), "out", usage)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
}

type diskPath string

func (p *diskPath) Type() string   { return "string" }
func (p *diskPath) String() string { return string(*p) }

func (p *diskPath) Set(path string) error {
	if path == whole.Stdout {
		return errors.New("this command cannot write to standard output")
	}
	*p = diskPath(path)
	return nil
}

// describeOut names a path that may be standard output, for a message.
func describeOut(path string) string {
	if path == whole.Stdout {
		return "standard output"
	}
	return path
}
