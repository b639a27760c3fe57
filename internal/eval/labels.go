package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
)

// MaxClasses is far above real use. Past it, the label column is more likely an id or a measurement.
const MaxClasses = 5000

// Labelled is the trained nodes of one type that have labels.
type Labelled struct {
	Coverage
	// Nodes ascends by row, so that no score depends on the order of the label file.
	Nodes      []LabelledRow
	ClassNames []string

	vectors kernel.Matrix
}

// LabelledRow is a row of a result with its classes.
type LabelledRow struct {
	Row     int
	Classes []int
	Split   input.Split
}

// Coverage accounts for every labelled node.
type Coverage struct {
	Type       string `json:"type"`
	Used       int    `json:"nodes"`
	Classes    int    `json:"classes"`
	MultiLabel bool   `json:"multi_label"`
	// Unknown nodes are not in the result. An Ambiguous name belongs to several trained nodes.
	Unknown   int `json:"unknown"`
	Untrained int `json:"untrained"`
	Ambiguous int `json:"ambiguous"`
	// UnknownExample shows how the labels spell a node, since a spreadsheet may have turned 7 into 7.0.
	UnknownExample string `json:"unknown_example,omitempty"`
}

func (c Coverage) String() string {
	return fmt.Sprintf("%s: %d nodes in %d classes; left out %s", c.Type, c.Used, c.Classes, c.leftOut())
}

func (c Coverage) leftOut() string {
	text := fmt.Sprintf("%d untrained and %d unknown", c.Untrained, c.Unknown)
	if c.Unknown > 0 {
		text += fmt.Sprintf(" (such as %.60q)", c.UnknownExample)
	}
	if c.Ambiguous > 0 {
		text += fmt.Sprintf(", and %d whose name is shared", c.Ambiguous)
	}
	return text
}

// MatchLabels finds labelled nodes in a result, for each type or only for typeName.
// It leaves out a type none of whose labelled nodes is trained, unless that leaves nothing.
func MatchLabels(r *result.Result, sets []*input.Labels, typeName string, warn func(error)) ([]*Labelled, error) {
	var matched []*Labelled
	var failures []error
	for _, set := range sets {
		if typeName != "" && !strings.EqualFold(set.Type, typeName) {
			continue
		}
		if labelled, err := matchSet(r, set); err != nil {
			failures = append(failures, err)
		} else {
			matched = append(matched, labelled)
		}
	}
	if len(matched) == 0 {
		return nil, cmp.Or(append(failures, fault.BadInput("there are no labels for type %q", typeName))...)
	}
	for _, err := range failures {
		warn(err)
	}
	return matched, nil
}

// Rows that stand for a key with no single row.
const unknownRow, ambiguousRow = -1, -2

func matchSet(r *result.Result, set *input.Labels) (*Labelled, error) {
	t, err := r.Type(set.Type)
	if err != nil {
		return nil, fmt.Errorf("the labels are for another type: %w", err)
	}
	l := &Labelled{Coverage: Coverage{Type: t.Name}, vectors: r.Vectors}
	for i, row := range findRows(r, t, set) {
		switch {
		case row == unknownRow:
			l.Unknown++
			l.UnknownExample = max(l.UnknownExample, set.Nodes[i].Key)
		case row == ambiguousRow:
			l.Ambiguous++
		case !r.Trained(row):
			l.Untrained++
		default:
			l.Nodes = append(l.Nodes, LabelledRow{row, set.Nodes[i].Classes, set.Nodes[i].Split})
		}
	}
	if len(l.Nodes) == 0 {
		return nil, fault.BadInput("no labelled %s has a trained vector: there are %s", t.Name, l.leftOut())
	}
	slices.SortFunc(l.Nodes, func(a, b LabelledRow) int { return a.Row - b.Row })
	if l.numberClasses(set.Classes); l.Classes > MaxClasses {
		return nil, fault.BadInput("the %s labels have %d classes, above the limit of %d; is the label column the right one?", t.Name, l.Classes, MaxClasses)
	}
	return l, nil
}

// findRows reads the keys as names if the file says so, or if none is an id.
func findRows(r *result.Result, t result.Type, set *input.Labels) []int {
	rows := slices.Repeat([]int{unknownRow}, len(set.Nodes))
	if !set.ByName {
		index := r.Index(t)
		for i, node := range set.Nodes {
			if row, ok := index.Find([]byte(node.Key)); ok {
				rows[i] = row
			}
		}
	}
	if slices.ContainsFunc(rows, func(row int) bool { return row != unknownRow }) {
		return rows
	}
	positions := make(map[string]int, len(set.Nodes))
	for i, node := range set.Nodes {
		positions[node.Key] = i
	}
	for row := t.Low; row < t.High; row++ {
		switch i, wanted := positions[string(r.Name(row))]; {
		case !wanted:
		case rows[i] == unknownRow || rows[i] >= 0 && !r.Trained(rows[i]):
			rows[i] = row
		case r.Trained(row):
			rows[i] = ambiguousRow
		}
	}
	return rows
}

// numberClasses renumbers the classes that are in use, in the order of their names.
func (l *Labelled) numberClasses(names []string) {
	used := make([]bool, len(names))
	for _, node := range l.Nodes {
		for _, class := range node.Classes {
			if !used[class] {
				used[class], l.ClassNames = true, append(l.ClassNames, names[class])
			}
		}
		l.MultiLabel = l.MultiLabel || len(node.Classes) > 1
	}
	slices.Sort(l.ClassNames)
	numbers := make([]int, len(names))
	for class, name := range names {
		numbers[class], _ = slices.BinarySearch(l.ClassNames, name)
	}
	for i, node := range l.Nodes {
		l.Nodes[i].Classes = make([]int, len(node.Classes))
		for j, class := range node.Classes {
			l.Nodes[i].Classes[j] = numbers[class]
		}
	}
	l.Used, l.Classes = len(l.Nodes), len(l.ClassNames)
}

// Examples copies the vectors of some of the Nodes.
func (l *Labelled) Examples(nodes []LabelledRow) *Examples {
	rows, labels := make([]int, len(nodes)), make([][]int, len(nodes))
	for i, node := range nodes {
		rows[i], labels[i] = node.Row, node.Classes
	}
	examples := NewExamples(l.vectors, rows, labels)
	examples.Classes, examples.MultiLabel = l.Classes, l.MultiLabel
	return examples
}

func (l *Labelled) where(keep func(LabelledRow) bool) []LabelledRow {
	return slices.DeleteFunc(slices.Clone(l.Nodes), func(node LabelledRow) bool { return !keep(node) })
}

// DefaultShares span the range that the metapath2vec paper reports.
var DefaultShares = []float64{0.05, 0.1, 0.2, 0.5, 0.8, 0.9}

// Splits says how to divide the labelled nodes. With no Shares, the labels' own split is used
// if they have one, and otherwise DefaultShares.
type Splits struct {
	Shares  []float64
	Repeats int
	Seed    uint64
}

// Classification is the scores of one type's labels.
type Classification struct {
	Coverage
	Protocol string  `json:"protocol"`
	Scores   []Score `json:"scores"`
}

// Classify fits logistic regression on each split.
func (l *Labelled) Classify(ctx context.Context, splits Splits) (c Classification, err error) {
	c = Classification{Coverage: l.Coverage, Protocol: "logistic regression"}
	if l.Classes < 2 {
		return c, fault.BadInput("every labelled %s with a trained vector is of class %q, so there is nothing to tell apart", l.Type, l.ClassNames[0])
	}
	if l.MultiLabel {
		c.Protocol = "one-vs-rest logistic regression"
	}
	if len(splits.Shares) == 0 && slices.ContainsFunc(l.Nodes, func(node LabelledRow) bool { return node.Split == input.Test }) {
		c.Protocol += " on the labels' own split"
		nodes := l.where(func(node LabelledRow) bool { return node.Split == input.Train || node.Split == input.Test })
		score, err := l.Examples(nodes).ClassifyFixed(ctx, func(i int) bool { return nodes[i].Split == input.Train })
		c.Scores = []Score{score}
		return c, err
	}
	if len(splits.Shares) == 0 {
		splits.Shares = DefaultShares
	}
	c.Protocol += fmt.Sprintf(", mean of %d random splits", splits.Repeats)
	c.Scores, err = l.Examples(l.Nodes).Classify(ctx, splits.Shares, splits.Repeats, splits.Seed)
	return c, err
}

// ClusterScore is the clustering of one type's labelled nodes.
type ClusterScore struct {
	Coverage
	// SeveralLabels counts the nodes that are left out for having no single class.
	SeveralLabels int `json:"several_labels"`
	Clustering
}

// Cluster runs k-means on the nodes that have one label.
func (l *Labelled) Cluster(ctx context.Context, seed uint64) (ClusterScore, error) {
	nodes := l.where(func(node LabelledRow) bool { return len(node.Classes) == 1 })
	clustering, err := l.Examples(nodes).Cluster(ctx, seed)
	return ClusterScore{l.Coverage, len(l.Nodes) - len(nodes), clustering}, err
}
