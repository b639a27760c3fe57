package input

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/input/table"
)

// Load reads a graph from edge tables, folders of them, one data set's folder or one prepared
// file. The caller should Close it.
func Load(ctx context.Context, paths []string, opts Options) (*graph.Graph, error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && slices.Contains(opts.Directed, SameType) {
			return nil, fault.BadInput("%w (to name a directed relation, write --directed=NAME)", err)
		} else if err != nil {
			return nil, fault.BadInput("%w", err)
		}
		if !graph.IsPrepared(path) {
			continue
		}
		if len(paths) > 1 || len(opts.Types)+len(opts.Directed)+len(opts.Weight)+len(opts.Names)+len(opts.Features) > 0 {
			return nil, fault.BadInput("%s is a prepared graph, which takes no other tables or input flags; give those to prepare", path)
		}
		return graph.Open(path)
	}

	l := newLoader(ctx, &opts)
	if err := l.read(paths); err != nil {
		return nil, err
	}
	if err := l.checkOptionsUsed(); err != nil {
		return nil, err
	}
	g, err := l.Build()
	if err != nil {
		return nil, err
	}
	if g.Edges() == 0 {
		return nil, fault.BadInput("there are no edges in %s", strings.Join(paths, ", "))
	}
	return g, ctx.Err()
}

// loader gathers everything that is read into one graph.
type loader struct {
	graph.Builder
	ctx  context.Context
	opts *Options
	// used holds the options, as "flag value", that applied to something.
	used       map[string]bool
	relations  []string
	lastReport time.Time
}

func newLoader(ctx context.Context, opts *Options) *loader {
	return &loader{ctx: ctx, opts: opts, used: map[string]bool{}, lastReport: time.Now()}
}

func (l *loader) read(paths []string) error {
	var files []edgeFile
	for _, path := range paths {
		if layout := layoutOf(path); layout != nil {
			if len(paths) > 1 {
				return fault.BadInput("%s is a whole data set, which cannot be combined with other tables", path)
			}
			if err := layout.load(l, path); err != nil {
				return err
			}
			continue
		}
		more, err := edgeFiles(path, l.opts)
		if err != nil {
			return err
		}
		files = append(files, more...)
	}
	if err := l.addEdgeFiles(files); err != nil {
		return err
	}
	return l.addAttributes(paths)
}

func (l *loader) addEdgeFiles(files []edgeFile) error {
	oneTable := !slices.ContainsFunc(files, func(f edgeFile) bool { return f.stem != files[0].stem })
	seen := map[string]bool{}
	var floats []floatID
	pathOfType := map[string]string{}
	for _, file := range files {
		// A table that is named twice must not double its weights.
		absolute, _ := filepath.Abs(file.path)
		if seen[absolute] {
			continue
		}
		seen[absolute] = true
		t, err := openEdges(file, l.opts, oneTable)
		if err != nil {
			return err
		}
		if t.usedTypes {
			l.used["types "+t.given.entry] = true
		}
		if t.weight != absent {
			l.used["weight "+l.opts.Weight] = true
		}
		floats = append(floats, t.floatIDs()...)
		err = l.addEdges(t)
		t.Close()
		if err != nil {
			return err
		}
		for _, kind := range t.kinds {
			pathOfType[kind.FromType], pathOfType[kind.ToType] = file.path, file.path
		}
	}
	return l.checkJoins(floats, pathOfType)
}

// relation declares a relation between two named types.
func (l *loader) relation(name, from, to string) int {
	for _, entry := range l.opts.Directed {
		if directs(entry, name, from == to) {
			l.used["directed "+entry] = true
		}
	}
	if !slices.Contains(l.relations, name) {
		l.relations = append(l.relations, name)
	}
	return l.Relation(name, l.Type(from), l.Type(to), l.opts.directed(name, from == to))
}

// checkOptionsUsed refuses an option that changed nothing, since it is probably misspelt.
func (l *loader) checkOptionsUsed() error {
	for _, entry := range l.opts.Types {
		if !l.used["types "+entry] {
			return fault.BadInput("--types %s applies to no table; to override a header, write --types STEM=FROM,TO with the file's stem", entry)
		}
	}
	for _, entry := range l.opts.Directed {
		if l.used["directed "+entry] || entry == "false" {
			continue
		}
		if entry == SameType {
			return fault.BadInput("no relation joins nodes of one type; name the directed ones with --directed=NAME, out of %s", strings.Join(l.relations, ", "))
		}
		return fault.BadInput("--directed names %q, but the relations are %s", entry, strings.Join(l.relations, ", "))
	}
	if weight := l.opts.Weight; weight != "" && weight != noWeight && !l.used["weight "+weight] {
		return fault.BadInput("--weight names %q, but no table has such a column", weight)
	}
	return nil
}

// progress is called now and then during a long read. It returns an error once the load is cancelled.
func (l *loader) progress(path string, line int) error {
	if time.Since(l.lastReport) > 2*time.Second {
		l.lastReport = time.Now()
		l.opts.log("reading", "file", path, "line", line)
	}
	return l.ctx.Err()
}

// each is table.Each with progress.
func (l *loader) each(path string, format table.Format, visit func(*table.Reader) error) error {
	return table.Each(path, format, func(r *table.Reader) error {
		if r.Line%4096 == 0 {
			if err := l.progress(path, r.Line); err != nil {
				return err
			}
		}
		return visit(r)
	})
}

// layout is a way in which published data sets arrange their files.
type layout struct {
	matches func(dir string) bool
	load    func(l *loader, dir string) error
	labels  func(dir string, opts *Options, sets *labelSets) error
}

func layoutOf(dir string) *layout {
	for _, layout := range []layout{
		{isAMiner, (*loader).loadAMiner, readAMinerLabels},
		{isHGB, (*loader).loadHGB, readHGBLabels},
		{isOGB, (*loader).loadOGB, readOGBLabels},
	} {
		if layout.matches(dir) {
			return &layout
		}
	}
	return nil
}
