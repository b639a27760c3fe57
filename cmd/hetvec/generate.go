package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/generate"
)

func init() {
	var (
		out       string
		authors   int
		seed      uint64
		overwrite bool
	)
	cmd := &cobra.Command{
		Use:   "generate --out DIR",
		Short: "Write a labelled academic graph of any size",
		Long: `Write a graph of authors, papers and venues with eight planted research areas.

DIR gets edges/, names/ and labels/. There are two papers and about eight edges for each
author. The same size and seed give the same files.`,
		Example: "  hetvec generate --out academic --authors 100000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			counts, err := generate.Write(cmd.Context(), out, authors, seed, overwrite)
			if err != nil {
				return err
			}
			return printResult(cmd, counts, func(w io.Writer) {
				fmt.Fprintf(w, "%s: %d authors, %d papers, %d venues, %d edges\n", out, counts.Authors, counts.Papers, counts.Venues, counts.Edges)
			})
		},
	}
	addOutFlag(cmd, &out, "`folder` to write")
	cmd.Flags().IntVar(&authors, "authors", 2000, "number of authors")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed of every random choice")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace tables that are already there")
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}
