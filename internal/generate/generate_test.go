package generate

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/input"
)

func edgeSet(g *graph.Graph) map[[2]string]bool {
	edges := map[[2]string]bool{}
	for node := range uint32(g.Nodes()) {
		for _, other := range g.Types[g.TypeOf(node)].All().Of(node) {
			edges[[2]string{graphtest.Name(g, node), graphtest.Name(g, other)}] = true
		}
	}
	return edges
}

func TestFolderHoldsTheSameGraph(t *testing.T) {
	for _, authors := range []int{MinAuthors, 13, 300} {
		dir := t.TempDir()
		counts, err := Write(t.Context(), dir, authors, 5, false)
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := input.Load(t.Context(), []string{dir}, input.Options{})
		if err != nil {
			t.Fatal(err)
		}
		g, _ := Graph(authors, 5)
		if edges := edgeSet(g); !maps.Equal(edges, edgeSet(loaded)) || int64(len(edges)) != 2*counts.Edges || loaded.Nodes() != g.Nodes() {
			t.Errorf("%d authors: the folder's graph differs", authors)
		}
		if name := string(loaded.Types[2].Names.At(0)); name != "databases-1" {
			t.Errorf("the first venue is %q", name)
		}
		labels, err := input.ReadLabels(dir, input.Options{})
		if err != nil || len(labels[0].Nodes) != authors || len(labels[1].Nodes) != counts.Venues {
			t.Errorf("labels: %v", err)
		}
	}
}

func TestAreasArePlantedButNotPure(t *testing.T) {
	g, labels := Graph(2000, 1)
	papers := &g.Types[1]
	var same, all float64
	for paper := papers.First; paper < papers.First+papers.Count; paper++ {
		venue := papers.Toward(2).Of(paper)[0]
		for _, author := range papers.Toward(0).Of(paper) {
			if all++; labels[author] == labels[venue] {
				same++
			}
		}
	}
	if share := same / all; share < 0.7 || share > 0.9 {
		t.Errorf("%.2f of authorships are in the author's own area", share)
	}
}

func TestWriteLosesNothingAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Write(cancelled, dir, 20, 0, false)
	if left, _ := filepath.Glob(filepath.Join(dir, "*", "*")); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("a cancelled write gave %v and left %v", err, left)
	}
	for _, step := range []struct {
		overwrite bool
		want      error
	}{{false, nil}, {false, fault.ErrBadInput}, {true, nil}} {
		if _, err := Write(t.Context(), dir, 20, 0, step.overwrite); !errors.Is(err, step.want) {
			t.Errorf("overwrite %v: got %v, want %v", step.overwrite, err, step.want)
		}
	}
}
