package similar

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/result/resulttest"
)

func smallLibrary(t testing.TB) *result.Result {
	nodes := []resulttest.Node{
		{Type: "venue", ID: "1", Name: "KDD", Vector: []float32{1, 0}},
		{Type: "venue", ID: "2", Name: "KDD", Vector: []float32{30, 40}},
		{Type: "venue", ID: "3", Name: "KDD", Vector: []float32{0, 0}},
		{Type: "venue", ID: "4", Name: "SIGMODConference", Vector: []float32{-1, 0}},
		{Type: "venue", ID: "5", Name: "1", Vector: []float32{0.4, 0.3}},
		{Type: "author", ID: "1", Name: "StéphaneAyache", Vector: []float32{2, 0}},
		{Type: "author", ID: "doi:9", Name: "kdd", Vector: []float32{0, 1}},
		{Type: "author:old", ID: "8", Vector: []float32{0, -1}},
	}
	for i := range MaxChoices + 1 {
		nodes = append(nodes, resulttest.Node{Type: "paper", ID: "p" + strconv.Itoa(i), Name: "Preface", Vector: []float32{-1, -1}})
	}
	return resulttest.New(t, nodes)
}

func TestResolve(t *testing.T) {
	queries := []string{"venue:KDD", "venue:1", "VENUE:kdd", "kdd", "1", "author:Stephane Ayache", "author:doi:9", "doi:9", "author:old:8"}
	want := [][]int{{0, 1}, {0}, {0, 1}, {6}, {0, 5}, {5}, {6}, {6}, {7}}
	if got, err := Resolve(smallLibrary(t), queries); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestResolveExplainsAMiss(t *testing.T) {
	r := smallLibrary(t)
	for query, want := range map[string]string{
		"venue:KDS":            "did you mean:\n  venue:1  KDD",
		"venue:sigmod":         "venue:4  SIGMODConference",
		"author:StephenAyache": "StéphaneAyache",
		"vneue:KDD":            "it has venue, author",
		"venue:3":              "no trained vector",
		"paper:Preface":        "11 nodes are called",
		"author:old:":          "no node is called",
	} {
		if _, err := Resolve(r, []string{query}); !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", query, err, want)
		}
	}
}

func TestNeighboursLeaveOutTheNodeAndTheUntrained(t *testing.T) {
	r := smallLibrary(t)
	for options, want := range map[Options][][]int{
		{Top: 9}:                 {{4, 1, 3}, {6}},
		{Top: 9, Type: "author"}: {{5, 6}, {6}},
		{Top: 2, AnyType: true}:  {{5, 4}, {0, 4}},
	} {
		got := [][]int{}
		err := Neighbours(t.Context(), r, []int{0, 5}, options, func(_ int, hits []Hit) error {
			var rows []int
			for _, hit := range hits {
				rows = append(rows, hit.Row)
			}
			got = append(got, rows)
			return nil
		})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %v, %v; want %v", options, got, err, want)
		}
	}
}

func TestTableAndTerminalText(t *testing.T) {
	if got, want := string(AppendTableRows(nil, smallLibrary(t), 0, []Hit{{7, 0.5}})), "venue\t1\tKDD\tauthor:old\t8\t\t1\t0.5\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Describe(result.Node{Type: "a", ID: "é", Name: "\x1b[2J"}, " "); got != `a:é "\x1b[2J"` {
		t.Errorf("got %s", got)
	}
}
