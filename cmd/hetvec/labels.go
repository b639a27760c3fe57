package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
)

// labelFlags are shared by the commands that read labels.
type labelFlags struct {
	path, typeName string
	options        input.Options
}

func (f *labelFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "labels", "", "label table, or a data set's label file or folder, as a `path`")
	f.options.AddEncodingFlag(cmd.Flags())
}

func (f *labelFlags) addRequired(cmd *cobra.Command) {
	f.add(cmd)
	cmd.Flags().StringVar(&f.typeName, "type", "", "node type to score (default: each that has labels)")
	cobra.CheckErr(cmd.MarkFlagRequired("labels"))
}

func (f *labelFlags) match(cmd *cobra.Command, r *result.Result) ([]*eval.Labelled, error) {
	sets, err := input.ReadLabels(f.path, f.options)
	if err != nil {
		return nil, err
	}
	return eval.MatchLabels(r, sets, f.typeName, func(err error) { fmt.Fprintln(cmd.ErrOrStderr(), "skipping:", err) })
}

// scoreEachType scores the result in dir against the labels of each type.
func scoreEachType[Score any](cmd *cobra.Command, dir string, labels *labelFlags, score func(*eval.Labelled) (Score, error)) ([]Score, error) {
	r, err := result.Open(dir)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	sets, err := labels.match(cmd, r)
	scores := make([]Score, len(sets))
	for i := 0; i < len(sets) && err == nil; i++ {
		scores[i], err = score(sets[i])
	}
	return scores, err
}
