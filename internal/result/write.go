package result

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/whole"
)

const chunkFloats = 1 << 19

// Write leaves a result in dir, whole or not at all, and fills in run's version and counts.
// An earlier result stays readable until the new one is complete. Other files are left alone.
// The caller must keep other writers out of dir.
func Write(dir string, g *graph.Graph, run *Run, rows RowSource) error {
	if err := installPending(dir); err != nil {
		return err
	}
	staging := filepath.Join(dir, stagingDir)
	defer os.RemoveAll(staging)
	if err := stage(staging, g, run, rows); err != nil {
		return err
	}
	return commit(dir)
}

func stage(staging string, g *graph.Graph, run *Run, rows RowSource) error {
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(staging, 0o777)); err != nil {
		return err
	}
	run.FormatVersion, run.Nodes, run.Untrained, run.Edges = FormatVersion, g.Nodes(), 0, g.Edges()
	run.EdgeDigest = g.EdgeDigest()
	run.Types = make([]TypeCount, len(g.Types))
	for i := range g.Types {
		run.Types[i] = TypeCount{Name: g.Types[i].Name, Nodes: int(g.Types[i].Count)}
	}

	write := func(name string, fill func(w *bufio.Writer) error) error {
		return whole.WriteFile(filepath.Join(staging, name), fill)
	}
	err := write(VectorsFile, func(w *bufio.Writer) error { return writePart(w, g, run, rows, model.Embedding) })
	if err == nil && run.HasContext() {
		err = write(ContextFile, func(w *bufio.Writer) error { return writePart(w, g, run, rows, model.Context) })
	}
	if err == nil {
		err = write(NodesFile, func(w *bufio.Writer) error { return writeNodes(w, g) })
	}
	if err != nil {
		return err
	}
	return write(RunFile, func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(run)
	})
}

// writePart streams one part as a NumPy matrix, and counts the untrained nodes.
func writePart(w io.Writer, g *graph.Graph, run *Run, rows RowSource, part model.Part) error {
	dim := run.Settings.Dim
	if _, err := w.Write(npyHeader(run.Nodes, dim)); err != nil {
		return err
	}
	buffer := kernel.NewMatrix(min(chunkFloats/dim, run.Nodes), dim)
	for first := 0; first < run.Nodes; first += buffer.Rows {
		chunk := kernel.View(buffer.Data, min(buffer.Rows, run.Nodes-first), dim)
		clear(chunk.Data)
		if err := rows(part, uint32(first), chunk); err != nil {
			return err
		}
		for i := range chunk.Rows {
			node := uint32(first + i)
			if !kernel.Finite(chunk.Row(i)) {
				t := &g.Types[g.TypeOf(node)]
				return fmt.Errorf("the vector of %s %q is not finite: training diverged, so lower --lr", t.Name, t.IDs.At(int(node-t.First)))
			}
			if part == model.Embedding && IsZero(chunk.Row(i)) {
				run.Types[g.TypeOf(node)].Untrained++
				run.Untrained++
			}
		}
		if _, err := w.Write(alloc.Cast[byte](chunk.Data)); err != nil {
			return err
		}
	}
	return nil
}

// IsZero reports whether vector is the mark of an untrained node.
func IsZero(vector []float32) bool {
	for _, v := range vector {
		if v != 0 {
			return false
		}
	}
	return true
}
