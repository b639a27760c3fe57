package input

import (
	"bytes"
	"cmp"
	"context"
	"hash/maphash"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input/table"
)

// The files of the HGB and HNE benchmarks.
const (
	hgbNodes  = "node.dat"
	hgbLinks  = "link.dat"
	hgbLabels = "label.dat"
	hgbTest   = ".test"
)

func isHGB(dir string) bool {
	return isFile(filepath.Join(dir, hgbNodes)) && isFile(filepath.Join(dir, hgbLinks))
}

func hgbFormat(opts *Options) table.Format {
	return table.Format{Encoding: opts.Encoding, Separator: '\t', Literal: true}
}

// hgbGraph holds a data set's nodes, whose ids run across all types.
type hgbGraph struct {
	*loader
	info *hgbInfo
	// all numbers every id, as one type, to index nodes.
	all   graph.Builder
	nodes []hgbNode
	types []*hgbType
	kinds []*Kind
}

type hgbNode struct{ typeIndex, number uint32 }

type hgbType struct {
	name     string
	names    graph.Strings
	features []float32
	width    int
}

func (l *loader) readHGBNodes(dir string) (*hgbGraph, error) {
	info, err := readHGBInfo(dir)
	if err != nil {
		return nil, err
	}
	g := &hgbGraph{loader: l, info: info}
	g.all.Type("")
	indexes := map[string]int{}
	return g, l.each(filepath.Join(dir, hgbNodes), hgbFormat(l.opts), func(r *table.Reader) error {
		if _, numbered := wholeNumber(r.Field(2)); !numbered || len(r.Fields) > 4 {
			return r.Errorf("the row should be an id, a name, a type's number and perhaps features, separated by tabs")
		}
		t, known := indexes[string(r.Fields[2])]
		if !known {
			name := info.typeName(string(r.Fields[2]))
			if t = l.Type(name); t >= graph.MaxTypes {
				return r.Errorf("there are more than the limit of %d node types", graph.MaxTypes)
			} else if t == len(g.types) {
				g.types = append(g.types, &hgbType{name: name})
			}
			indexes[string(r.Fields[2])] = t
		}
		return g.addNode(r, t)
	})
}

func (g *hgbGraph) addNode(r *table.Reader, index int) (err error) {
	if int(g.all.Node(0, r.Fields[0])) < len(g.nodes) {
		return r.Errorf("node %s is listed twice", r.Fields[0])
	}
	t, number := g.types[index], g.Node(index, r.Fields[0])
	g.nodes = append(g.nodes, hgbNode{uint32(index), number})
	t.names.Append(r.Fields[1])
	if g.opts.SkipFeatures {
		return nil
	}
	before := len(t.features)
	if len(r.Fields) == 4 {
		if t.features, err = (numbers{}).appendFeatures(t.features, r, bytes.SplitSeq(r.Fields[3], []byte(","))); err != nil {
			return err
		}
	}
	if width := len(t.features) - before; number == 0 {
		t.width = width
	} else if width != t.width {
		return r.Errorf("the node has %d features, but the first %s has %d", width, t.name, t.width)
	}
	return nil
}

// eachLink visits the rows of link.dat or link.dat.test. HNE's test file has three columns, of
// which the last tells real links from made-up ones; only the real ones are visited.
func (g *hgbGraph) eachLink(path string, visit func(e *Edge, from, to uint32) error) error {
	type key struct {
		link     int64
		from, to uint32
	}
	kinds, isTest := map[key]*Kind{}, strings.HasSuffix(path, hgbTest)
	var e Edge
	return g.each(path, hgbFormat(g.opts), func(r *table.Reader) (err error) {
		link, numbered := wholeNumber(r.Field(2))
		if !numbered || len(r.Fields) > 4 {
			return r.Errorf("the row should be two node ids, a link type's number and a weight, separated by tabs")
		}
		var ends [2]hgbNode
		for i := range ends {
			row, found := g.all.FindNode(0, r.Fields[i])
			if !found {
				return r.Errorf("node %.40q is not in %s", r.Fields[i], hgbNodes)
			}
			ends[i] = g.nodes[row]
		}
		e = Edge{From: r.Fields[0], To: r.Fields[1], Weight: 1, Line: r.Line}
		number := r.Fields[2]
		if len(r.Fields) == 3 && isTest {
			if number = nil; link == 0 {
				return nil
			}
		} else if len(r.Fields) == 4 && g.opts.Weight != noWeight {
			if e.Weight, err = (numbers{}).weight(r, 3); err != nil {
				return err
			}
		}
		k := key{link, ends[0].typeIndex, ends[1].typeIndex}
		if e.Kind = kinds[k]; e.Kind == nil {
			if len(kinds) == graph.MaxRelations {
				return r.Errorf("there are more than the limit of %d relations", graph.MaxRelations)
			}
			e.Kind = g.addKind(string(number), g.types[k.from].name, g.types[k.to].name)
			kinds[k] = e.Kind
		}
		return visit(&e, ends[0].number, ends[1].number)
	})
}

func (g *hgbGraph) addKind(number, from, to string) *Kind {
	name := cmp.Or(cleanName(g.info.links[number]), from+"_"+to)
	for slices.ContainsFunc(g.kinds, func(k *Kind) bool { return k.Relation == name && k.FromType == from && k.ToType == to }) {
		name += "_" + number
	}
	kind := &Kind{name, from, to, g.opts.directed(name, from == to), true, len(g.kinds)}
	g.kinds = append(g.kinds, kind)
	g.relation(name, from, to) // whose index is the kind's
	return kind
}

func (l *loader) loadHGB(dir string) error {
	g, err := l.readHGBNodes(dir)
	if err != nil {
		return err
	}
	for index, t := range g.types {
		if len(t.names.Bytes) > 0 {
			l.SetNames(index, t.names)
		}
		l.SetFeatures(index, t.features, t.width)
	}
	// HGB lists each relation again in reverse, which an undirected relation already covers.
	// Sums of hashes, which ignore order, find those mirrors.
	var forward, reverse [graph.MaxRelations]uint64
	seed := maphash.MakeSeed()
	hash := func(from, to uint32, weight float32) uint64 {
		return maphash.Comparable(seed, [3]uint32{from, to, math.Float32bits(weight)})
	}
	err = g.eachLink(filepath.Join(dir, hgbLinks), func(e *Edge, from, to uint32) error {
		forward[e.index] += hash(from, to, e.Weight)
		reverse[e.index] += hash(to, from, e.Weight)
		if e.Weight == 1 { // the column is there even in data sets without weights
			l.Edge(e.index, from, to)
		} else {
			l.WeightedEdge(e.index, from, to, e.Weight)
		}
		return nil
	})
	for i, kind := range slices.Backward(g.kinds) {
		if !kind.Directed && slices.ContainsFunc(g.kinds[:i], func(k *Kind) bool {
			return !k.Directed && k.FromType == kind.ToType && k.ToType == kind.FromType && forward[k.index] == reverse[i]
		}) {
			l.Remove(i)
		}
	}
	return err
}

func readHGBEdges(path string, opts *Options, visit func(Edge) error) error {
	opts.SkipFeatures = true
	g, err := newLoader(context.Background(), opts).readHGBNodes(filepath.Dir(path))
	if err != nil {
		return err
	}
	return g.eachLink(path, func(e *Edge, _, _ uint32) error { return visit(*e) })
}

// readHGBLabels reads label.dat and label.dat.test, as a fixed split if both are there.
func readHGBLabels(dir string, opts *Options, sets *labelSets) error {
	info, err := readHGBInfo(dir)
	if err != nil {
		return err
	}
	train := filepath.Join(dir, hgbLabels)
	paths := slices.DeleteFunc([]string{train, train + hgbTest}, func(path string) bool { return !isFile(path) })
	splits := []Split{Train, Test}
	if len(paths) < 2 {
		splits = []Split{Unsplit}
	}
	var number, name string
	for i, path := range paths {
		err := table.Each(path, hgbFormat(opts), func(r *table.Reader) error {
			if _, numbered := wholeNumber(r.Field(2)); !numbered || len(r.Fields) > 4 {
				return r.Errorf("the row should be an id, a name, a type's number and labels, separated by tabs")
			}
			if string(r.Fields[2]) != number {
				number, name = string(r.Fields[2]), info.typeName(string(r.Fields[2]))
			}
			classes := bytes.Split(r.Field(3), []byte(","))
			for c, class := range classes {
				if meaning := info.classes[number][string(class)]; meaning != "" {
					classes[c] = []byte(meaning)
				}
			}
			return sets.add(r, name, r.Fields[0], splits[i], classes...)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
