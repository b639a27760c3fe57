package input

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input/table"
)

// Split is a node's part in a data set's fixed split.
type Split uint8

// The parts.
const (
	Unsplit Split = iota
	Train
	Validation
	Test
)

const (
	splitWord     = "split"
	maxNodeLabels = 4096
)

var splitNames = map[string]Split{
	"": Unsplit, "train": Train, "training": Train, "test": Test, "testing": Test,
	"valid": Validation, "validation": Validation, "val": Validation, "dev": Validation,
}

// Labels are the labels of one node type.
type Labels struct {
	Type string
	// ByName is set if the keys are names and not ids.
	ByName bool
	// Classes names the labels, in order of first appearance.
	Classes []string
	// Nodes has one entry for each key, in the order of the files.
	Nodes []LabelledNode

	keys    graph.Builder
	classes map[string]int
}

// LabelledNode is one node's labels.
type LabelledNode struct {
	Key string
	// Classes holds one or more distinct indexes into Labels.Classes.
	Classes []int
	Split   Split
}

// ReadLabels returns the labels of each node type in a file or folder. The file is a label
// table or a label file of AMiner, HGB, HNE or OGB; the folder is a data set's, or holds label tables.
func ReadLabels(path string, opts Options) ([]*Labels, error) {
	var sets labelSets
	if err := sets.read(path, &opts); err != nil {
		return nil, err
	}
	if len(sets) == 0 {
		return nil, fault.BadInput("there are no labels in %s", path)
	}
	for _, set := range sets {
		set.keys, set.classes = graph.Builder{}, nil
	}
	return sets, nil
}

type labelSets []*Labels

func (s *labelSets) read(path string, opts *Options) error {
	if layout := layoutOf(path); layout != nil {
		return layout.labels(path, opts, s)
	}
	if !isDir(path) {
		return s.readFile(path, opts)
	}
	if dir, found := subfolder(path, "labels"); found {
		path = dir
	}
	paths, err := list(path)
	for _, path := range paths {
		if err == nil && !isDir(path) {
			err = s.readFile(path, opts)
		}
	}
	return err
}

func (s *labelSets) readFile(path string, opts *Options) error {
	dir, name := filepath.Dir(path), filepath.Base(path)
	switch {
	case aminerLabelType(name) != "":
		return readAMinerLabelFile(path, opts, s)
	case (name == hgbLabels || name == hgbLabels+hgbTest) && isFile(path):
		return readHGBLabels(dir, opts, s)
	case name == ogbLabelFile:
		return readOGBLabelFile(path, s)
	}
	return s.readTable(path, opts)
}

// readTable takes several labels for a node from several rows, or from a list in a column named labels.
func (s *labelSets) readTable(path string, opts *Options) error {
	t, err := openNodeTable(path, "", labelWords, opts)
	if err != nil {
		return err
	}
	names := columnNames(table.Row{Cells: t.header})
	splitColumn, isList := slices.Index(names, splitWord), names[t.value] == "labels"
	numbered := isNumbered(t.Head, t.value)
	return t.each(func(id, value []byte) error {
		if numbered && isMissing(value) {
			return nil
		}
		split, known := splitNames[strings.ToLower(string(t.Field(splitColumn)))]
		if !known {
			return t.Errorf("the split is %.40q, but must be train, valid or test", t.Field(splitColumn))
		}
		classes := [][]byte{value}
		if isList {
			classes = bytes.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune(",;|", c) })
		}
		return s.add(t.Reader, t.typeName, id, split, classes...)
	})
}

func (s *labelSets) of(typeName string) *Labels {
	for _, set := range *s {
		if set.Type == typeName {
			return set
		}
	}
	set := &Labels{Type: typeName, classes: map[string]int{}}
	set.keys.Type(typeName)
	*s = append(*s, set)
	return set
}

// add records the labels that the current row of r gives to a node.
func (s *labelSets) add(r *table.Reader, typeName string, key []byte, split Split, classes ...[]byte) error {
	for _, name := range classes {
		if name = bytes.TrimSpace(name); len(name) == 0 {
			continue
		}
		set := s.of(typeName)
		if len(*s) > graph.MaxTypes {
			return r.Errorf("there are more than the limit of %d node types", graph.MaxTypes)
		}
		index := int(set.keys.Node(0, key))
		if index == len(set.Nodes) {
			set.Nodes = append(set.Nodes, LabelledNode{Key: string(key), Split: split})
		}
		node := &set.Nodes[index]
		if node.Split != split {
			return r.Errorf("%s:%s is in two parts of the split", typeName, key)
		}
		if class := set.class(name); !slices.Contains(node.Classes, class) {
			node.Classes = append(node.Classes, class)
		}
		if len(node.Classes) > maxNodeLabels {
			return r.Errorf("%s:%s has more than the limit of %d labels", typeName, key, maxNodeLabels)
		}
	}
	return nil
}

// class finds or adds a class. Spellings that differ only in case or Unicode form, or as 1 and 1.0, are one class.
func (l *Labels) class(name []byte) int {
	class, known := l.classes[string(name)]
	if known {
		return class
	}
	folded := strings.ToLower(norm.NFKC.String(string(name)))
	if whole, cut := strings.CutSuffix(folded, ".0"); cut && isWhole(whole) {
		folded = whole
	}
	if class, known = l.classes[folded]; !known {
		class, l.Classes = len(l.Classes), append(l.Classes, string(name))
	}
	l.classes[folded], l.classes[string(name)] = class, class
	return class
}
