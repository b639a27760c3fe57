package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/similar"
)

func init() {
	options := similar.Options{Top: 10}
	var all bool
	var from []string
	cmd := &cobra.Command{
		Use:   "similar DIR [TYPE:ID | TYPE:NAME]...",
		Short: "List the nearest nodes by cosine",
		Long: `List the nodes nearest to others by cosine, exactly. Neighbours are of the node's own type,
unless --type or --any-type says otherwise. Untrained nodes are never listed.

A query is an id or a name. Case, accents and spaces are ignored if nothing matches exactly.
Where several nodes share a name, each is answered.

With --all, every node is answered, as a tab-separated table or, with --json, a line of JSON each.`,
		Example: `  hetvec similar out venue:KDD
  hetvec similar out venue:KDD venue:SIGIR --type author --top 5
  hetvec similar out --all --from venue > neighbours.tsv`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case all == (len(args) > 1):
				return fault.BadInput("give either nodes, such as venue:KDD, or --all")
			case len(from) > 0 && !all:
				return fault.BadInput("--from goes with --all")
			case options.AnyType && options.Type != "":
				return fault.BadInput("give either --type or --any-type")
			}
			r, err := result.Open(args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			if all {
				return printAllNeighbours(cmd, r, from, options)
			}
			return printNeighbours(cmd, r, args[1:], options)
		},
	}
	cmd.Flags().Var(config.Positive(&options.Top), "top", "neighbours for each node")
	cmd.Flags().StringVar(&options.Type, "type", "", "type of the neighbours (default: the node's own)")
	cmd.Flags().BoolVar(&options.AnyType, "any-type", false, "list neighbours of every type")
	cmd.Flags().BoolVar(&all, "all", false, "answer for every trained node")
	cmd.Flags().StringSliceVar(&from, "from", nil, "with --all, the node types to answer for (default all)")
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}

func printNeighbours(cmd *cobra.Command, r *result.Result, queries []string, options similar.Options) error {
	matches, err := similar.Resolve(r, queries)
	if err != nil {
		return err
	}
	var askedAs []string
	for i, rows := range matches {
		if len(rows) > 1 {
			fmt.Fprintf(cmd.ErrOrStderr(), "%d nodes are called %q, so each is answered; ask by id for one\n", len(rows), queries[i])
		}
		askedAs = append(askedAs, slices.Repeat(queries[i:i+1], len(rows))...)
	}
	var answers []similar.Answer
	if err := similar.Neighbours(cmd.Context(), r, slices.Concat(matches...), options, func(row int, hits []similar.Hit) error {
		answer := similar.NewAnswer(r, row, hits)
		answer.Query = askedAs[len(answers)]
		answers = append(answers, answer)
		return nil
	}); err != nil {
		return err
	}
	return printResult(cmd, answers, func(w io.Writer) {
		for i, answer := range answers {
			if i > 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintln(w, "Nearest to", similar.Describe(answer.Node, "  "))
			for _, neighbour := range answer.Neighbours {
				fmt.Fprintf(w, "%7.3f\t%s\n", neighbour.Cosine, similar.Describe(neighbour.Node, "\t"))
			}
			if len(answer.Neighbours) == 0 {
				fmt.Fprintln(w, "  no other node of the type has a trained vector")
			}
		}
	})
}

func printAllNeighbours(cmd *cobra.Command, r *result.Result, from []string, options similar.Options) error {
	rows, _, err := r.TrainedRows(from...)
	if err != nil {
		return err
	}
	return streamHits(cmd, r, similar.TableHeader, similar.NewAnswer, func(emit emitHits) error {
		return similar.Neighbours(cmd.Context(), r, rows, options, emit)
	})
}

type emitHits = func(row int, hits []similar.Hit) error

// streamHits prints a search's answers as they are found, since they may not fit in memory:
// as a table under header or, with --json, as a line each.
func streamHits[Answer any](cmd *cobra.Command, r *result.Result, header string,
	answer func(*result.Result, int, []similar.Hit) Answer, search func(emitHits) error,
) error {
	w := bufio.NewWriterSize(cmd.OutOrStdout(), 1<<16)
	emit := func(row int, hits []similar.Hit) error {
		_, err := w.Write(similar.AppendTableRows(w.AvailableBuffer(), r, row, hits))
		return err
	}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		encoder := json.NewEncoder(w)
		emit = func(row int, hits []similar.Hit) error { return encoder.Encode(answer(r, row, hits)) }
	} else {
		fmt.Fprint(w, header)
	}
	if err := search(emit); err != nil {
		return err
	}
	return w.Flush()
}
