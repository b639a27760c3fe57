package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/scaling"
)

func init() {
	var out stem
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
			if err := scaling.Plot(string(out), curves...); err != nil {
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
	out.add(cmd)
	addJSONFlag(cmd)
	benchCommand.AddCommand(cmd)
}

// stem is the flag for a path to which each file adds its extension.
type stem string

func (s *stem) add(cmd *cobra.Command) {
	cmd.Flags().Var(s, "out", "path of the files to write, without the extension")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
}

func (s *stem) Type() string   { return "stem" }
func (s *stem) String() string { return string(*s) }

func (s *stem) Set(path string) error {
	if extension := filepath.Ext(path); slices.Contains([]string{".json", ".svg", ".png"}, strings.ToLower(extension)) {
		path = strings.TrimSuffix(path, extension)
	}
	if _, name := filepath.Split(path); strings.Trim(name, ".-") == "" {
		return errors.New("it must end in a name for the files, as in results/scaling")
	}
	*s = stem(path)
	return nil
}
