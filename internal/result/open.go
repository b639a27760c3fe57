package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/edsrzf/mmap-go"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
)

// Result is a folder that training left, mapped read-only. It is safe for concurrent use.
type Result struct {
	Run *Run
	// Vectors has a row for each node, one type after another.
	Vectors kernel.Matrix
	Types   []Type

	nodeTable
	context  kernel.Matrix
	mappings []mmap.MMap
}

// ReadRun reads run.json alone. If dir holds no result, the error matches fs.ErrNotExist.
func ReadRun(dir string) (*Run, error) {
	run, _, err := readRun(dir)
	return run, err
}

func readRun(dir string) (*Run, fs.FileInfo, error) {
	file, err := openCurrent(dir, RunFile)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, nil, fault.BadInput("%s is a file; give the folder that train wrote", dir)
	} else if err != nil {
		return nil, nil, fault.BadInput("%s holds no finished result: %w", dir, err)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, nil, err
	}
	run, err := parseRun(text)
	if err != nil {
		return nil, nil, fault.BadInput("%s: %w", file.Name(), err)
	}
	info, err := file.Stat()
	return run, info, err
}

func parseRun(text []byte) (*Run, error) {
	run := new(Run)
	// A field of another type does not stop the decoding, so a newer version is still seen.
	err := json.Unmarshal(text, run)
	if run.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("it has format version %d, and this hetvec reads up to %d; use a newer hetvec", run.FormatVersion, FormatVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if run.FormatVersion < 1 {
		return nil, errors.New("it has no format_version, so hetvec did not write it")
	}
	valid, nodes := run.Settings.Dim > 0 && run.Settings.Dim <= chunkFloats, 0
	for _, t := range run.Types {
		valid = valid && t.Nodes >= 0 && t.Nodes <= graph.MaxNodes-nodes
		nodes += t.Nodes
	}
	if !valid || nodes != run.Nodes {
		return nil, errors.New("it is damaged: its counts do not add up")
	}
	return run, nil
}

// Open maps the result in dir. The caller must Close it.
func Open(dir string) (*Result, error) {
	for {
		run, before, err := readRun(dir)
		if err != nil {
			return nil, err
		}
		r := &Result{Run: run}
		err = r.load(dir)
		// If a writer committed meanwhile, the files may be of two results.
		_, after, _ := readRun(dir)
		settled := after != nil && os.SameFile(before, after) && before.ModTime().Equal(after.ModTime())
		if settled && err == nil {
			return r, nil
		}
		r.Close()
		if settled {
			return nil, err
		}
	}
}

func (r *Result) load(dir string) error {
	first := 0
	for _, t := range r.Run.Types {
		r.Types = append(r.Types, Type{t.Name, first, first + t.Nodes})
		first += t.Nodes
	}
	matrix := func(dst *kernel.Matrix) func([]byte) error {
		return func(content []byte) (err error) {
			*dst, err = viewNPY(content, r.Run.Nodes, r.Run.Settings.Dim)
			return err
		}
	}
	if err := r.mapFile(dir, VectorsFile, matrix(&r.Vectors)); err != nil {
		return err
	}
	if r.Run.HasContext() {
		// Only further training needs this file, so it may be deleted to save space.
		if err := r.mapFile(dir, ContextFile, matrix(&r.context)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.mapFile(dir, NodesFile, func(content []byte) (err error) {
		r.nodeTable, err = indexNodes(content, r.Run.Types, r.Run.Nodes)
		return err
	})
}

func (r *Result) mapFile(dir, name string, parse func(content []byte) error) error {
	file, err := openCurrent(dir, name)
	if err != nil {
		return fault.BadInput("the result in %s is incomplete: %w", dir, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return fault.BadInput("%s is cut short or damaged: it is empty", file.Name())
	}
	mapping, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return fmt.Errorf("mapping %s: %w", file.Name(), err)
	}
	r.mappings = append(r.mappings, mapping)
	if err := parse(mapping); err != nil {
		return fault.BadInput("%s is cut short or damaged: %w", file.Name(), err)
	}
	return nil
}

// Context returns the context vectors, if the result has them.
func (r *Result) Context() (vectors kernel.Matrix, ok bool) { return r.context, r.context.Cols > 0 }

// Close unmaps the files. Vectors, ids and names must not be used afterwards.
func (r *Result) Close() error {
	var err error
	for _, mapping := range r.mappings {
		err = errors.Join(err, mapping.Unmap())
	}
	*r = Result{Run: r.Run}
	return err
}
