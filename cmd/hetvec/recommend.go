package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/ranking"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/similar"
)

func init() {
	var (
		training trainingFlags
		relation string
		all      bool
		top      = 10
	)
	cmd := &cobra.Command{
		Use:   "recommend DIR [TYPE:ID | TYPE:NAME]... --train GRAPH",
		Short: "List the best new items for users",
		Long: `List the items with the highest dot product for each user, exactly, leaving out those that the
user has in the training graph. Users are the relation's first column, and items its second.

With --all, every user is answered, as a tab-separated table or, with --json, a line of JSON each.`,
		Example: `  hetvec recommend out user:2 --train plays.tsv
  hetvec recommend out --all --top 20 --train plays.tsv > lists.tsv`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) > 1) {
				return fault.BadInput("give either users, such as user:2, or --all")
			}
			return training.open(cmd, args[0], func(r *result.Result, train *graph.Graph) error {
				recommender, err := ranking.NewRecommender(r, train, relation, top)
				if err != nil {
					return err
				}
				if all {
					return streamHits(cmd, r, ranking.TableHeader, ranking.NewList, func(emit emitHits) error {
						return recommender.Run(cmd.Context(), recommender.AllUsers(), emit)
					})
				}
				return printLists(cmd, r, recommender, args[1:])
			})
		},
	}
	training.add(cmd)
	cmd.Flags().StringVar(&relation, "relation", "", "relation to recommend along (default: the one that the result was trained on)")
	cmd.Flags().Var(config.Positive(&top), "top", "items for each user")
	cmd.Flags().BoolVar(&all, "all", false, "answer for every trained user")
	rootCommand.AddCommand(cmd)
}

func printLists(cmd *cobra.Command, r *result.Result, recommender *ranking.Recommender, queries []string) error {
	matches, err := similar.Resolve(r, queries)
	if err != nil {
		return err
	}
	users, err := recommender.UsersAmong(matches)
	if err != nil {
		return err
	}
	var lists []ranking.List
	if err := recommender.Run(cmd.Context(), users, func(row int, hits []similar.Hit) error {
		lists = append(lists, ranking.NewList(r, row, hits))
		return nil
	}); err != nil {
		return err
	}
	return printResult(cmd, lists, func(w io.Writer) {
		for i, list := range lists {
			fmt.Fprintf(w, "%sFor %s\n", strings.Repeat("\n", min(i, 1)), similar.Describe(list.Node, "  "))
			for _, item := range list.Items {
				fmt.Fprintf(w, "%7.3f\t%s\n", item.Score, similar.Describe(item.Node, "\t"))
			}
			if len(list.Items) == 0 {
				fmt.Fprintln(w, "  every trained item is already known")
			}
		}
	})
}
