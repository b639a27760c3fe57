package input

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
)

// addAttributes reads the names and features in the folders among paths, then those of the
// options, which replace them type by type.
func (l *loader) addAttributes(paths []string) error {
	found := nameSet{}
	for _, dir := range paths {
		names, err := listWithin(dir, "names")
		if err == nil {
			err = l.addNames(found, names, false)
		}
		if err != nil {
			return err
		}
		features, err := listWithin(dir, "features")
		if err == nil && !l.opts.SkipFeatures {
			err = l.addFeatures(features, false)
		}
		if err != nil {
			return err
		}
	}
	if err := l.addNames(nameSet{}, l.opts.Names, true); err != nil {
		return err
	}
	return l.addFeatures(l.opts.Features, true)
}

// cutType parts an entry of the form FILE or TYPE=FILE.
func cutType(entry string) (name, path string) {
	if name, path, cut := strings.Cut(entry, "="); cut && !isFile(entry) {
		return typeName(name), path
	}
	return "", entry
}

// nameSet collects names by type, in any order of nodes.
type nameSet map[int]*nameColumn

type nameColumn struct {
	arrived graph.Strings
	// places holds, for each node, 1 + its index in arrived, or 0.
	places []uint32
}

// add reports false if the node already has another name.
func (s nameSet) add(b *graph.Builder, t int, node uint32, name []byte) bool {
	c := s[t]
	if c == nil {
		c = &nameColumn{places: make([]uint32, b.IDs(t).Len())}
		c.arrived.Ends = make([]uint64, 0, len(c.places))
		s[t] = c
	}
	if place := c.places[node]; place != 0 {
		return bytes.Equal(c.arrived.At(int(place-1)), name)
	}
	if text := c.arrived.Bytes; len(text)+len(name) > cap(text) {
		c.arrived.Bytes = slices.Grow(text, len(text)) // append's small steps would leave several times as much garbage
	}
	c.arrived.Append(name)
	c.places[node] = uint32(c.arrived.Len())
	return true
}

func (s nameSet) apply(b *graph.Builder) {
	for t, c := range s {
		names := graph.Strings{Bytes: make([]byte, 0, len(c.arrived.Bytes)), Ends: make([]uint64, 0, len(c.places))}
		for _, place := range c.places {
			if place == 0 {
				names.Append(nil)
			} else {
				names.Append(c.arrived.At(int(place - 1)))
			}
		}
		b.SetNames(t, names)
	}
}

// addNames reads name tables. Those that the user asked for by name must match some node.
func (l *loader) addNames(names nameSet, entries []string, asked bool) error {
	for _, entry := range entries {
		givenType, path := cutType(entry)
		t, err := openNodeTable(path, givenType, slices.Concat(nameWords, []string{"label"}), l.opts)
		if err != nil {
			return err
		}
		rows, matched := 0, 0
		err = t.each(func(id, name []byte) error {
			rows++
			index, found := l.FindType(t.typeName)
			if !found {
				return nil
			}
			node, found := l.FindNode(index, id)
			if !found {
				return nil
			}
			if !names.add(&l.Builder, index, node, name) {
				return t.Errorf("%s:%s already has another name", t.typeName, id)
			}
			if matched++; matched%4096 == 0 {
				return l.progress(path, t.Line)
			}
			return nil
		})
		switch {
		case err != nil:
			return err
		case matched == 0 && asked:
			return fault.BadInput("%s names no node of the graph, taking its ids to be of type %s; give the type with --names TYPE=FILE", path, t.typeName)
		case matched < rows:
			l.opts.log("ignoring names of nodes that are not in the graph", "file", path, "type", t.typeName, "rows", rows-matched)
		}
	}
	names.apply(&l.Builder)
	return nil
}
