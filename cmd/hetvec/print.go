package main

import (
	"encoding/json"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// addJSONFlag declares the flag that printResult reads.
func addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("json", false, "print JSON, for programs")
}

// printResult writes value as JSON if that was asked for. Otherwise it prints what forPeople
// writes, with tab-separated columns aligned.
func printResult(cmd *cobra.Command, value any, forPeople func(w io.Writer)) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	forPeople(table)
	return table.Flush()
}
