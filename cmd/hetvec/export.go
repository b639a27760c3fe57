package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/export"
	"github.com/hetvec/hetvec/internal/result"
)

func init() {
	var format, out string
	var types, shardDirs []string
	cmd := &cobra.Command{
		Use:   "export DIR --format FORMAT --out PATH",
		Short: "Write vectors in another tool's format",
		Long: `Write the trained vectors of a result in another tool's format.

  word2vec, word2vec-binary  for gensim; keys are type:id, with spaces and % percent-encoded
  tsv                        columns type, id, name, v0, v1, ...
  parquet                    columns type, id, name, vector
  projector                  a folder for tensorboard --logdir

Nodes that training never reached are left out. The output appears whole or not at all.
If DIR holds an unfinished job, its last checkpoint is exported.`,
		Example: `  hetvec export out --format word2vec-binary --out vectors.bin
  hetvec export out --format parquet --type author --out authors.parquet`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, cleanUp, err := exportSource(args[0], shardDirs)
			defer cleanUp()
			if err != nil {
				return err
			}
			r, err := result.Open(dir)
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
			fmt.Fprintf(cmd.ErrOrStderr(), "wrote %d vectors to %s, leaving out %d untrained nodes\n", len(rows), describeOut(out), untrained)
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "", strings.Join(export.Formats, ", "))
	cmd.Flags().StringVar(&out, "out", "", "`path` to write, or - for standard output")
	cmd.Flags().StringSliceVar(&types, "type", nil, "node types to export (default all)")
	cmd.Flags().StringArrayVar(&shardDirs, "checkpoint-dir", nil, "a parameter server's `folder`, to export an unfinished cluster job; repeat for several")
	cobra.CheckErr(cmd.MarkFlagRequired("format"))
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	rootCommand.AddCommand(cmd)
}

// exportSource returns dir, or a temporary result made of its checkpoint if it has no other.
func exportSource(dir string, shardDirs []string) (source string, cleanUp func(), err error) {
	if _, err := result.ReadRun(dir); !errors.Is(err, fs.ErrNotExist) || !coordinator.HasCheckpoint(dir) {
		return dir, func() {}, nil
	}
	slog.Info("the job is unfinished, so its last checkpoint is exported")
	if source, err = os.MkdirTemp("", "hetvec-export-"); err == nil {
		err = coordinator.WriteCheckpointResult(dir, shardDirs, source, slog.Default())
	}
	return source, func() { _ = os.RemoveAll(source) }, err
}
