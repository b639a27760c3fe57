package split

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/whole"
)

// FormatVersion is the version of the folder that Write leaves.
const FormatVersion = 1

// The contents of that folder. No table lies at its top, so that it cannot be trained on whole.
const (
	trainDir    = "train"
	testDir     = "test"
	summaryFile = "split.json"
)

// Options say what to hold out.
type Options struct {
	// Relation may be empty if the graph has only one.
	Relation string  `json:"relation"`
	Share    float64 `json:"share"`
	Seed     uint64  `json:"seed"`
}

// Summary is the content of split.json.
type Summary struct {
	FormatVersion int `json:"format_version"`
	Options
	// Graph is the fingerprint of the graph that was split.
	Graph string `json:"graph"`
	// Train is a folder of tables and Test one table, both relative to the split's folder.
	Train      string `json:"train"`
	Test       string `json:"test"`
	TrainEdges int64  `json:"train_edges"`
	TestEdges  int64  `json:"test_edges"`
	// Dropped counts the edges of other relations that joined a held-out pair.
	Dropped int64 `json:"dropped_edges"`
}

// Write leaves the split in dir, whole or not at all. It never replaces a file: dir must be
// new or empty.
func Write(ctx context.Context, g *graph.Graph, dir string, options Options) (*Summary, error) {
	if !(options.Share > 0 && options.Share < 1) {
		return nil, fault.BadInput("--share is %v, but must be above 0 and below 1", options.Share)
	}
	relation, err := g.FindRelation(options.Relation)
	if err != nil {
		return nil, err
	}
	options.Relation = g.Relations[relation].Name
	held, err := choose(g, relation, options.Share, options.Seed)
	if err != nil {
		return nil, err
	}
	if err := checkIDs(g); err != nil {
		return nil, err
	}
	staging, err := claim(dir)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	summary := &Summary{FormatVersion: FormatVersion, Options: options, Graph: g.Fingerprint()}
	if err := (&writer{ctx, g, staging}).writeAll(relation, held, summary); err != nil {
		return nil, err
	}
	// The folder may be a mount point, so its contents move and not the folder. The summary comes last.
	for _, name := range []string{testDir, trainDir, summaryFile} {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return summary, nil
}

// claim makes a hidden folder to write to inside dir, which must be new or empty.
func claim(dir string) (staging string, err error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.BadInput("%s exists and is not an empty folder; split replaces nothing, so give another --out", dir)
	}
	staging = filepath.Join(dir, ".split-staging")
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.Mkdir(staging, 0o777)); err != nil {
		return "", fault.BadInput("cannot write: %w", err)
	}
	return staging, nil
}

type writer struct {
	ctx context.Context
	g   *graph.Graph
	dir string
}

func tableName(folder, name string) string { return folder + "/" + url.PathEscape(name) + ".tsv" }

func (w *writer) writeAll(relation int, held *holdout, s *Summary) (err error) {
	s.Train, s.Test = trainDir, tableName(testDir, s.Relation)
	if s.TestEdges, err = w.writeEdges(s.Test, relation, held.holds); err != nil {
		return err
	}
	for i, r := range w.g.Relations {
		leaks := r.Parallels(w.g.Relations[relation])
		kept, err := w.writeEdges(tableName(trainDir, r.Name), i, func(e edge) bool { return !leaks || !held.holds(e) })
		if err != nil {
			return err
		}
		if s.TrainEdges += kept; i != relation {
			s.Dropped += r.Edges - kept
		}
	}
	for i := range w.g.Types {
		if err := w.writeNames(&w.g.Types[i]); err != nil {
			return err
		}
	}
	return whole.WriteFile(filepath.Join(w.dir, summaryFile), func(out *bufio.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

// writeEdges writes the edges of a relation that keep accepts, if there are any, and counts them.
func (w *writer) writeEdges(name string, relation int, keep func(edge) bool) (count int64, err error) {
	r, path := w.g.Relations[relation], filepath.Join(w.dir, name)
	t := edgeTable{relation: r.Name, from: &w.g.Types[r.From], to: &w.g.Types[r.To], weighted: r.Weighted}
	fill := func(out *bufio.Writer) error {
		count = 0
		_, _ = out.WriteString(t.header())
		for e := range edges(w.g, relation) {
			if !keep(e) {
				continue
			}
			if count++; count%4096 == 0 && w.ctx.Err() != nil {
				break
			}
			_, _ = out.Write(t.appendRow(out.AvailableBuffer(), e))
		}
		return w.ctx.Err()
	}
	if err := whole.WriteFile(path, fill); err != nil {
		return 0, err
	}
	if count == 0 {
		return 0, os.Remove(path)
	}
	if t.typed = !t.readsBack(path); t.typed {
		err = whole.WriteFile(path, fill)
	}
	return count, err
}

func (w *writer) writeNames(t *graph.Type) error {
	if len(t.Names.Bytes) == 0 {
		return nil
	}
	return whole.WriteFile(filepath.Join(w.dir, tableName(trainDir+"/names", t.Name)), func(out *bufio.Writer) error {
		_, _ = out.WriteString(t.Name + "\tname\n")
		for i := range t.Names.Len() {
			row := append(appendCell(out.AvailableBuffer(), t.IDs.At(i)), '\t')
			_, _ = out.Write(append(appendCell(row, t.Names.At(i)), '\n'))
		}
		return w.ctx.Err()
	})
}
