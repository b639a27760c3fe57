package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/heldout"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
)

func init() {
	var reading input.Options
	cmd := &cobra.Command{
		Use:     "loss DIR GRAPH...",
		Short:   "Measure the loss on fresh walks",
		Long:    "Measure the training objective of the result in DIR on a million tokens of fresh walks over GRAPH. It needs no labels.",
		Example: "  hetvec eval loss result graph/",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			trained, err := result.Open(args[0])
			if err != nil {
				return err
			}
			defer trained.Close()
			reading.Logger = slog.Default()
			g, err := input.Load(cmd.Context(), args[1:], reading)
			if err != nil {
				return err
			}
			defer g.Close()
			loss, err := heldout.Loss(g, trained)
			if err != nil {
				return err
			}
			return printResult(cmd, map[string]float64{"held_out_loss": loss}, func(w io.Writer) {
				fmt.Fprintf(w, "held-out loss\t%.4f\n", loss)
			})
		},
	}
	reading.AddFlags(cmd.Flags())
	addJSONFlag(cmd)
	evalCommand.AddCommand(cmd)
}
