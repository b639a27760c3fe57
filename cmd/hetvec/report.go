package main

import (
	"bufio"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/report"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/whole"
)

func init() {
	var out string
	var labels labelFlags
	var options report.Options
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Write an HTML page about a result",
		Long: `Write one HTML page, which works offline, with a run's settings, its loss and throughput,
and a map of its nodes with search and nearest neighbours. Labels add scores and colours.

A large result is sampled, evenly among its types.`,
		Example: `  hetvec report out --labels graph/labels/author.tsv --out report.html
  hetvec report out --type venue --out venues.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := result.Open(args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			if err := result.RefuseOwnFile(args[0], out); err != nil {
				return err
			}
			if labels.path != "" {
				if options.Labels, err = labels.match(cmd, r); err != nil {
					return err
				}
			}
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			options.Title = filepath.Base(dir)
			if err := whole.WriteFile(out, func(w *bufio.Writer) error { return report.Write(cmd.Context(), w, r, options) }); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "wrote the report to", describeOut(out))
			return nil
		},
	}
	labels.add(cmd)
	cmd.Flags().StringVar(&out, "out", "report.html", "`file` to write, or - for standard output")
	cmd.Flags().StringSliceVar(&options.Types, "type", nil, "node types on the map (default all)")
	cmd.Flags().IntVar(&options.Sample, "sample", report.DefaultSample, "most nodes on the map")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 0, "seed of the sample, the map and the splits")
	rootCommand.AddCommand(cmd)
}
