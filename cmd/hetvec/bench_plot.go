package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/scaling"
)

func init() {
	var out string
	cmd := &cobra.Command{
		Use:     "plot CURVE.json... --out STEM",
		Short:   "Draw several scaling curves in one plot",
		Long:    "Draw the curves that bench scaling wrote, each under its label, in STEM.svg and STEM.png, and print their tables.",
		Example: "  hetvec bench plot 25gbe.json 10gbe.json --out scaling",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			curves := make([]*scaling.Curve, len(paths))
			for i, path := range paths {
				if curves[i], err = scaling.Load(path); err != nil {
					return err
				}
			}
			if err := scaling.Plot(out, curves...); err != nil {
				return err
			}
			return printResult(cmd, curves, func(w io.Writer) {
				for _, curve := range curves {
					curve.WriteTable(w)
					fmt.Fprintln(w)
				}
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "path of the pictures, as a `stem` without the extension")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	addJSONFlag(cmd)
	benchCommand.AddCommand(cmd)
}
