package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/export"
	"github.com/hetvec/hetvec/internal/result"
)

func init() {
	var format, out string
	var types []string
	cmd := &cobra.Command{
		Use:   "export DIR --format FORMAT --out PATH",
		Short: "Write vectors in another tool's format",
		Long: `Write the trained vectors of a result in another tool's format.

  word2vec, word2vec-binary  for gensim; keys are type:id, with spaces and % percent-encoded
  tsv                        columns type, id, name, v0, v1, ...
  parquet                    columns type, id, name, vector
  projector                  a folder for tensorboard --logdir

Nodes that training never reached are left out. The output appears whole or not at all.`,
		Example: `  hetvec export out --format word2vec-binary --out vectors.bin
  hetvec export out --format parquet --type author --out authors.parquet`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := openExportSource(args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			if err := result.RefuseOwnFile(args[0], out); err != nil {
				return err
			}
			rows, untrained, err := r.TrainedRows(types...)
			if err != nil {
				return err
			}
			if err := export.Write(cmd.Context(), r, rows, format, out); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "wrote %d vectors to %s, leaving out %d untrained nodes\n", len(rows), out, untrained)
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "", strings.Join(export.Formats, ", "))
	cmd.Flags().StringVar(&out, "out", "", "`path` to write")
	cmd.Flags().StringSliceVar(&types, "type", nil, "node types to export (default all)")
	cobra.CheckErr(cmd.MarkFlagRequired("format"))
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Formats, cobra.ShellCompDirectiveNoFileComp)))
	rootCommand.AddCommand(cmd)
}

func openExportSource(dir string) (*result.Result, error) { return result.Open(dir) }
