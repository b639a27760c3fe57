package input

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input/table"
)

// Kind is what the edges of one relation share. They also share the pointer to it.
type Kind struct {
	Relation           string
	FromType, ToType   string
	Directed, Weighted bool

	// index counts the kinds of one table.
	index int
}

// Edge is one row of an edge table. From and To are valid only during the visit.
type Edge struct {
	*Kind
	From, To []byte
	// Weight is 1 in a table without weights. It may be 0, which Load takes as no edge.
	Weight float32
	Line   int
}

// ReadEdges calls visit for each row of an edge table, repeats included. The table may also
// be the link.dat or link.dat.test of an HGB or HNE folder.
func ReadEdges(path string, opts Options, visit func(Edge) error) error {
	if isDir(path) {
		return fault.BadInput("%s is a folder; give one edge table", path)
	}
	if strings.HasPrefix(filepath.Base(path), hgbLinks) && isHGB(filepath.Dir(path)) {
		return readHGBEdges(path, &opts, visit)
	}
	t, err := openEdges(edgeFile{path, stemOf(path)}, &opts, true)
	if err != nil {
		return err
	}
	defer t.Close()
	for t.next() {
		if err := visit(t.edge); err != nil {
			return err
		}
	}
	return t.err
}

// edgeFile is a table and the relation that its rows belong to, unless they say otherwise.
type edgeFile struct{ path, stem string }

// edgeTable steps through the edges of a table.
type edgeTable struct {
	*table.Reader
	edgeColumns
	edge Edge
	err  error

	opts    *Options
	given   givenTypes
	stem    string
	numbers numbers
	// numbered says of each end whether its column isNumbered.
	numbered [2]bool
	kinds    []*Kind
	// spellings finds the kind for the type and relation cells of a row, joined in key.
	spellings map[string]spelling
	key       []byte
}

type spelling struct {
	kind *Kind
	// flipped is set if the row's ends are in the other order than its kind's.
	flipped bool
}

func openEdges(file edgeFile, opts *Options, onlyTable bool) (*edgeTable, error) {
	given, err := opts.typesFor(file.stem, onlyTable)
	if err != nil {
		return nil, err
	}
	r, err := table.Open(file.path, opts.format())
	if err != nil {
		return nil, err
	}
	columns, err := findColumns(r, file.stem, given, opts)
	if err != nil {
		r.Close()
		return nil, err
	}
	return newEdgeTable(r, columns, file.stem, given, opts), nil
}

func newEdgeTable(r *table.Reader, columns edgeColumns, stem string, given givenTypes, opts *Options) *edgeTable {
	t := &edgeTable{Reader: r, edgeColumns: columns, opts: opts, given: given, stem: stem}
	t.numbers = numbersOf(r.Head, t.weight, t.weight+1)
	t.numbered = [2]bool{isNumbered(r.Head, t.ends[0]), isNumbered(r.Head, t.ends[1])}
	if t.typeColumns[0] == absent && t.relation == absent {
		t.edge.Kind = t.kindOf(cmp.Or(stem, "edges"), t.types).kind
	} else {
		t.spellings = map[string]spelling{}
	}
	return t
}

func (t *edgeTable) next() bool {
	for t.Next() {
		if !t.isRemark() && !repeats(t.Reader, t.header) {
			t.err = t.readRow()
			return t.err == nil
		}
	}
	t.err = t.Err()
	return false
}

func (t *edgeTable) readRow() (err error) {
	e := &t.edge
	e.From, e.To, e.Weight, e.Line = t.Field(t.ends[0]), t.Field(t.ends[1]), 1, t.Line
	switch {
	case len(t.Fields) > t.width:
		return t.Errorf("the row has %d columns, but the table has %d", len(t.Fields), t.width)
	case len(e.From) == 0 || len(e.To) == 0:
		return t.Errorf("an edge needs two ids, but the row is %.80q", t.Fields)
	case t.weight != absent:
		e.Weight, err = t.numbers.weight(t.Reader, t.weight)
	}
	if err == nil {
		err = checkID(t.Reader, e.From, t.numbered[0])
	}
	if err == nil {
		err = checkID(t.Reader, e.To, t.numbered[1])
	}
	if err != nil || t.spellings == nil {
		return err
	}
	t.key = append(append(t.key[:0], t.Field(t.typeColumns[0])...), 0)
	t.key = append(append(t.key, t.Field(t.typeColumns[1])...), 0)
	t.key = append(t.key, t.Field(t.relation)...)
	found, known := t.spellings[string(t.key)]
	if !known {
		if found, err = t.learnSpelling(); err != nil {
			return err
		}
	}
	if e.Kind = found.kind; found.flipped {
		e.From, e.To = e.To, e.From
	}
	return nil
}

func (t *edgeTable) learnSpelling() (spelling, error) {
	types, relation := t.types, cleanName(string(t.Field(t.relation)))
	if t.typeColumns[0] != absent {
		types = [2]string{typeName(string(t.Field(t.typeColumns[0]))), typeName(string(t.Field(t.typeColumns[1])))}
	}
	switch {
	case types[0] == "" || types[1] == "":
		return spelling{}, t.Errorf("a node type is missing")
	case relation == "" && t.relation != absent:
		return spelling{}, t.Errorf("the relation is missing")
	}
	found := t.kindOf(relation, types)
	if len(t.kinds) > graph.MaxRelations {
		return found, t.Errorf("the table has more than the limit of %d relations", graph.MaxRelations)
	}
	t.spellings[string(t.key)] = found
	return found, nil
}

// kindOf finds or adds a kind. An empty relation is named after its types.
func (t *edgeTable) kindOf(relation string, types [2]string) spelling {
	name, reverse := cmp.Or(relation, types[0]+"_"+types[1]), cmp.Or(relation, types[1]+"_"+types[0])
	directed := t.opts.directed(name, types[0] == types[1])
	for _, k := range t.kinds {
		if k.Relation == name && k.FromType == types[0] && k.ToType == types[1] {
			return spelling{k, false}
		}
		if k.Relation == reverse && k.FromType == types[1] && k.ToType == types[0] && !k.Directed && !directed {
			return spelling{k, true}
		}
	}
	kind := &Kind{name, types[0], types[1], directed, t.weight != absent, len(t.kinds)}
	t.kinds = append(t.kinds, kind)
	return spelling{kind, false}
}
