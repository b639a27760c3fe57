package input

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input/table"
)

// The layout in which metapath2vec's authors published AMiner and DBIS.

func isAMiner(dir string) bool {
	return isFile(filepath.Join(dir, "paper_author.txt")) && isFile(filepath.Join(dir, "paper_conf.txt")) &&
		(isFile(filepath.Join(dir, "id_author.txt")) || isFile(filepath.Join(dir, "id_conf.txt")))
}

// aminerPrefixes are the letters that begin every name of a type.
var aminerPrefixes = map[string]string{"author": "a", "venue": "v"}

func (l *loader) loadAMiner(dir string) error {
	// Authors come first, as in the paper's metapath.
	l.Type("author")
	for _, file := range [][2]string{{"paper_author.txt", "author"}, {"paper_conf.txt", "venue"}} {
		r, err := table.Open(filepath.Join(dir, file[0]), l.opts.format())
		if err != nil {
			return err
		}
		columns, err := headerless(r, givenTypes{from: "paper", to: file[1], entry: file[0]}, l.opts)
		if err == nil {
			err = l.addEdges(newEdgeTable(r, columns, "paper_"+file[1], givenTypes{}, l.opts))
		}
		if r.Close(); err != nil {
			return err
		}
	}
	for _, file := range [][2]string{{"id_author.txt", "author"}, {"id_conf.txt", "venue"}, {"paper.txt", "paper"}} {
		if err := l.refuseFloatIDs(dir, file[1]); err != nil {
			return err
		}
		if path := filepath.Join(dir, file[0]); isFile(path) {
			if err := l.addAMinerNames(path, file[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuseFloatIDs catches a file that was saved again with 7 as 7.0, which would split the graph in two.
func (l *loader) refuseFloatIDs(dir, typeName string) error {
	ids := l.IDs(l.Type(typeName))
	for i := range ids.Len() {
		if id := ids.At(i); bytes.IndexByte(id, '.') >= 0 {
			if _, err := strconv.ParseFloat(string(id), 64); err == nil {
				return fault.BadInput("%s has the %s id %s; save its ids as whole numbers", dir, typeName, id)
			}
		}
	}
	return nil
}

func (l *loader) addAMinerNames(path, typeName string) error {
	t, names, named := l.Type(typeName), nameSet{}, false
	err := l.each(path, aminerFormat(l.opts), func(r *table.Reader) error {
		line := r.Fields[0]
		if gap := bytes.IndexAny(line, " \t"); gap >= 0 {
			if node, found := l.FindNode(t, line[:gap]); found {
				names.add(&l.Builder, t, node, aminerName(line[gap:], typeName))
				named = true
			}
		}
		return nil
	})
	if err == nil && !named {
		return fault.BadInput("%s names no %s of the graph; each row should be an id, a tab and a name", path, typeName)
	}
	names.apply(&l.Builder)
	return err
}

func aminerFormat(opts *Options) table.Format {
	return table.Format{Encoding: cmp.Or(opts.Encoding, table.Bytes), Separator: table.WholeLines, Literal: true}
}

// aminerName decodes a name and drops its prefix. DBIS is Latin-1, while AMiner's loaders read it as UTF-8.
func aminerName(text []byte, typeName string) []byte {
	if !utf8.Valid(text) {
		text, _ = charmap.ISO8859_1.NewDecoder().Bytes(text) // every byte is valid
	}
	return bytes.TrimPrefix(bytes.TrimSpace(text), []byte(aminerPrefixes[typeName]))
}

// aminerLabelType returns the type that a file such as googlescholar.8area.venue.label.txt labels.
func aminerLabelType(fileName string) string {
	for name := range aminerPrefixes {
		if strings.HasSuffix(fileName, "area."+name+".label.txt") {
			return name
		}
	}
	return ""
}

func readAMinerLabels(dir string, opts *Options, sets *labelSets) error {
	// The labels are a download of their own, which unpacks to label/.
	for _, dir := range []string{dir, filepath.Join(dir, "label"), filepath.Join(dir, "..", "label")} {
		paths, _ := list(dir)
		for _, path := range paths {
			if aminerLabelType(path) == "" {
				continue
			}
			if err := readAMinerLabelFile(path, opts, sets); err != nil {
				return err
			}
		}
		if len(*sets) > 0 {
			break
		}
	}
	return nil
}

func readAMinerLabelFile(path string, opts *Options, sets *labelSets) error {
	name := aminerLabelType(path)
	return table.Each(path, aminerFormat(opts), func(r *table.Reader) error {
		line := r.Fields[0]
		gap := bytes.LastIndexAny(line, " \t")
		if gap < 0 {
			return r.Errorf("the row should be a name, a space and a class")
		}
		sets.of(name).ByName = true
		return sets.add(r, name, aminerName(line[:gap], name), Unsplit, line[gap+1:])
	})
}
