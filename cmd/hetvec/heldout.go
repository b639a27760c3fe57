package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/ranking"
	"github.com/hetvec/hetvec/internal/result"
)

// trainingFlags name the graph that a result was trained on.
type trainingFlags struct {
	paths   []string
	reading input.Options
}

func (f *trainingFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "train", nil, "`graph` that the result was trained on: a table or a folder; may be repeated")
	cobra.CheckErr(cmd.MarkFlagRequired("train"))
	f.reading.AddTableFlags(cmd.Flags())
	addJSONFlag(cmd)
}

// open calls use with the result in dir and its training graph.
func (f *trainingFlags) open(cmd *cobra.Command, dir string, use func(r *result.Result, train *graph.Graph) error) error {
	r, err := result.Open(dir)
	if err != nil {
		return err
	}
	defer r.Close()
	f.reading.SkipFeatures, f.reading.Logger = true, slog.Default()
	train, err := input.Load(cmd.Context(), f.paths, f.reading)
	if err != nil {
		return err
	}
	defer train.Close()
	return use(r, train)
}

// heldOutFlags also name the edges that were held out of that graph.
type heldOutFlags struct {
	training       trainingFlags
	test, relation string
	otherGraph     bool
}

func (f *heldOutFlags) add(cmd *cobra.Command) {
	f.training.add(cmd)
	cmd.Flags().StringVar(&f.test, "test", "", "`table` of held-out edges")
	cobra.CheckErr(cmd.MarkFlagRequired("test"))
	cmd.Flags().StringVar(&f.relation, "relation", "", "relation to score, if the test table has several")
	cmd.Flags().BoolVar(&f.otherGraph, "other-graph", false, "accept a --train that the result was not trained on, such as one with validation edges added")
}

func (f *heldOutFlags) open(cmd *cobra.Command, dir string, use func(r *result.Result, train *graph.Graph, test *ranking.Test) error) error {
	return f.training.open(cmd, dir, func(r *result.Result, train *graph.Graph) error {
		if !f.otherGraph {
			if err := ranking.CheckTraining(r, train); err != nil {
				return err
			}
		}
		test, err := ranking.ReadTest(cmd.Context(), f.test, f.relation, f.training.reading, train)
		if err != nil {
			return err
		}
		return use(r, train, test)
	})
}

func printCoverage(w io.Writer, c ranking.Coverage) {
	fmt.Fprintf(w, "Test: %d %s-%s pairs. Nodes unseen in training: %[2]s %[4]d, %[3]s %[5]d.\n",
		c.Pairs, c.UserType, c.ItemType, c.UnseenUsers, c.UnseenItems)
	if c.AlsoInTraining > 0 {
		fmt.Fprintf(w, "Left out: %d test pairs that are also training edges.\n", c.AlsoInTraining)
	}
}
