package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hetvec/hetvec/internal/result/resulttest"
	"github.com/hetvec/hetvec/internal/similar"
)

func TestSimilarOutput(t *testing.T) {
	r := resulttest.New(t, []resulttest.Node{
		{Type: "venue", ID: "1", Name: "KDD", Vector: []float32{2, 0}},
		{Type: "venue", ID: "2", Name: "KDD", Vector: []float32{0, 4}},
		{Type: "venue", ID: "3", Name: "Untrained", Vector: []float32{0, 0}},
		{Type: "author", ID: "1", Vector: []float32{1, 0}},
	})
	options := similar.Options{Top: 5}
	byName := func(cmd *cobra.Command) error { return printNeighbours(cmd, r, []string{"venue:KDD"}, options) }
	all := func(cmd *cobra.Command) error { return printAllNeighbours(cmd, r, []string{"venue"}, options) }
	for _, c := range []struct {
		run    func(*cobra.Command) error
		asJSON string
		want   string
	}{
		{byName, "false", "2 nodes are called \"venue:KDD\", so each is answered; ask by id for one\n" +
			"Nearest to venue:1  KDD\n  0.000  venue:2  KDD\n\nNearest to venue:2  KDD\n  0.000  venue:1  KDD\n"},
		{all, "false", similar.TableHeader + "venue\t1\tKDD\tvenue\t2\tKDD\t1\t0\nvenue\t2\tKDD\tvenue\t1\tKDD\t1\t0\n"},
		{all, "true", `{"type":"venue","id":"1","name":"KDD","neighbours":[{"type":"venue","id":"2","name":"KDD","cosine":0}]}` + "\n" +
			`{"type":"venue","id":"2","name":"KDD","neighbours":[{"type":"venue","id":"1","name":"KDD","cosine":0}]}` + "\n"},
	} {
		var out strings.Builder
		cmd := new(cobra.Command)
		cmd.SetContext(t.Context())
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		addJSONFlag(cmd)
		if err := cmd.Flags().Set("json", c.asJSON); err != nil {
			t.Fatal(err)
		}
		if err := c.run(cmd); err != nil || out.String() != c.want {
			t.Errorf("got %q, %v; want %q", out.String(), err, c.want)
		}
	}
}
