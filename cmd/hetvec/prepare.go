package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input"
)

func init() {
	var (
		out  string
		opts input.Options
	)
	cmd := &cobra.Command{
		Use:   "prepare GRAPH... --out FILE",
		Short: "Parse a graph once, into a file that opens at once",
		Long: `Read a graph with its names and features, and write it as one checksummed file.

Every command that takes GRAPH takes that file, and maps it into memory without parsing.
An earlier prepared file is replaced; any other file is not.`,
		Example: "  hetvec prepare academic --out academic.graph\n  hetvec train academic.graph --out vectors",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if info, err := os.Stat(out); err == nil && !graph.IsPrepared(out) && (info.Size() > 0 || !info.Mode().IsRegular()) {
				return fault.BadInput("%s exists and is not a prepared graph; give another --out", out)
			}
			opts.Logger = slog.Default()
			g, err := input.Load(cmd.Context(), paths, opts)
			if err != nil {
				return err
			}
			defer g.Close()
			size, err := g.Save(out)
			if err != nil {
				return err
			}
			prepared := struct {
				Nodes       int    `json:"nodes"`
				Bytes       int64  `json:"bytes"`
				Fingerprint string `json:"fingerprint"`
			}{g.Nodes(), size, g.Fingerprint()}
			return printResult(cmd, prepared, func(w io.Writer) {
				fmt.Fprintf(w, "%s: %d nodes, %s, fingerprint %s\n", out, prepared.Nodes, humanize.IBytes(uint64(size)), prepared.Fingerprint)
			})
		},
	}
	addOutFlag(cmd, &out, "`file` to write")
	opts.AddFlags(cmd.Flags())
	addJSONFlag(cmd)
	rootCommand.AddCommand(cmd)
}
