package eval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result/resulttest"
)

// matchTable matches a label table against 40 authors whose vectors tell even from odd.
// Author 0 is untrained, and authors 2k and 2k+1 share a name while k < 2.
func matchTable(t *testing.T, rows []string) (*Labelled, error) {
	t.Helper()
	nodes := make([]resulttest.Node, 40)
	for i := range nodes {
		nodes[i] = resulttest.Node{Type: "author", ID: fmt.Sprint(i), Name: fmt.Sprint("name", i), Vector: make([]float32, 2)}
		nodes[i].Vector[i%2] = float32(min(i, 1)) * (3 + float32(i)/40)
		if i < 4 {
			nodes[i].Name = fmt.Sprint("name", i/2)
		}
	}
	path := filepath.Join(t.TempDir(), "labels.csv")
	writeErr := os.WriteFile(path, []byte(strings.Join(rows, "\n")), 0o666)
	sets, err := input.ReadLabels(path, input.Options{})
	if err != nil || writeErr != nil {
		t.Fatal(err, writeErr)
	}
	matched, err := MatchLabels(resulttest.New(t, nodes), sets, "", func(err error) { t.Error(err) })
	if err != nil {
		return nil, err
	}
	return matched[0], nil
}

func labelRows(header string, row func(i int) string) []string {
	rows := []string{header}
	for i := range 42 {
		rows = append(rows, fmt.Sprintf("%d,%s", i, row(i)))
	}
	return rows
}

func TestUnknownAndUntrainedNodesAreCountedInAnyOrder(t *testing.T) {
	rows := labelRows("Author,label", func(i int) string { return fmt.Sprint(i % 3) })
	var both [2]Classification
	for i := range both {
		labelled, err := matchTable(t, rows)
		if err == nil {
			both[i], err = labelled.Classify(t.Context(), Splits{Repeats: 2})
		}
		if want := (Coverage{Type: "author", Used: 39, Classes: 3, Unknown: 2, Untrained: 1, UnknownExample: "41"}); err != nil || both[i].Coverage != want {
			t.Fatalf("got %+v, %v", both[i].Coverage, err)
		}
		slices.Reverse(rows[1:])
	}
	if !reflect.DeepEqual(both[0], both[1]) || len(both[0].Scores) != len(DefaultShares) {
		t.Errorf("the order of the rows changed the scores: %+v", both)
	}
}

func TestLabelsByName(t *testing.T) {
	labelled, err := matchTable(t, []string{"author,label", "name0,a", "name1,b", "name9,b", "nobody,b"})
	if err != nil || labelled.Ambiguous != 1 || labelled.Unknown != 1 || labelled.Nodes[0].Row != 1 || labelled.Nodes[1].Row != 9 {
		t.Errorf("got %+v, %v", labelled, err)
	}
}

func TestAFixedSplitNeverTrainsOnOtherLabels(t *testing.T) {
	// Only the training rows have their labels the other way round, so every prediction is wrong.
	labelled, err := matchTable(t, labelRows("author,label,split", func(i int) string {
		if i < 9 {
			return fmt.Sprint(1-i%2, ",train")
		}
		return fmt.Sprint(i%2, []string{",valid", ",test"}[i/25])
	}))
	if err != nil {
		t.Fatal(err)
	}
	fixed, err := labelled.Classify(t.Context(), Splits{Repeats: 3})
	if s := fixed.Scores[0]; err != nil || s.Train != 8 || s.Test != 15 || s.MicroF1 != 0 {
		t.Errorf("got %+v, %v", fixed, err)
	}
	random, err := labelled.Classify(t.Context(), Splits{Shares: []float64{0.5}, Repeats: 3})
	if err != nil || random.Scores[0].MicroF1 < 0.5 {
		t.Errorf("with shares, got %+v, %v", random, err)
	}
}

func TestSeveralLabels(t *testing.T) {
	labelled, err := matchTable(t, labelRows("author,labels", func(i int) string { return []string{"a|b", "c"}[i%2] }))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := labelled.Classify(t.Context(), Splits{Shares: []float64{0.5}, Repeats: 2}); err != nil || !got.MultiLabel || got.Scores[0].MacroF1 != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := labelled.Cluster(t.Context(), 0); !errors.Is(err, fault.ErrBadInput) || got.SeveralLabels != 19 {
		t.Errorf("clustering one class: %+v, %v", got, err)
	}
}

func TestUselessLabelsAreExplained(t *testing.T) {
	for want, rows := range map[string][]string{
		"it has author":             {"movie,label", "1,a"},
		`1 unknown (such as "7.0")`: {"author,label", "7.0,a", "0,b"},
		"nothing to tell apart":     {"author,label", "1,a", "2,a", "0,b"},
	} {
		labelled, err := matchTable(t, rows)
		if err == nil {
			_, err = labelled.Classify(t.Context(), Splits{Repeats: 1})
		}
		if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
