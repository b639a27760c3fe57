// Package warmstart takes the first values of a job's rows from an earlier result.
package warmstart

import (
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
)

var errNSHE = fault.BadInput("--init does not apply to nshe, whose result holds neither its inputs nor its network")

// Start matches a graph's nodes with those of an earlier result, by type and id.
type Start struct {
	// Matched counts the nodes that have an earlier vector.
	Matched int

	graph   *graph.Graph
	earlier *result.Result
	vectors [model.Parts]kernel.Matrix
	// rows gives each node's earlier row, or -1.
	rows []int32
	// mostNew is the largest share of any type that the earlier result does not list.
	mostNew float64
	// means holds each type's mean vector. It has none if no node of the type was trained.
	means [model.Parts][][]float32
}

// Open maps the result in dir. The caller must Close the Start.
func Open(g *graph.Graph, dir string) (*Start, error) {
	earlier, err := result.Open(dir)
	if err != nil {
		return nil, fault.BadInput("--init: %w", err)
	}
	s := &Start{graph: g, earlier: earlier, rows: make([]int32, 0, g.Nodes())}
	s.vectors[model.Embedding] = earlier.Vectors
	var found bool
	if s.vectors[model.Context], found = earlier.Context(); !found {
		s.Close()
		if !earlier.Run.HasContext() {
			return nil, errNSHE
		}
		return nil, fault.BadInput("--init: %s has no %s", dir, result.ContextFile)
	}
	for t := range g.Types {
		s.match(&g.Types[t])
	}
	if s.Matched == 0 {
		s.Close()
		return nil, fault.BadInput("--init: no node of the graph has a vector in %s; nodes are matched by type and id", dir)
	}
	return s, nil
}

// Close unmaps the earlier result.
func (s *Start) Close() { _ = s.earlier.Close() } // it was only read

func (s *Start) match(t *graph.Type) {
	const meanOf = 4096
	same, _ := s.earlier.Type(t.Name) // a new type matches nothing
	index := s.earlier.Index(same)
	var matched []uint32
	unlisted := 0
	for i := range int(t.Count) {
		row, ok := index.Find(t.IDs.At(i))
		if !ok {
			unlisted++
		}
		if ok && s.earlier.Trained(row) {
			matched = append(matched, uint32(row))
		} else {
			row = -1
		}
		s.rows = append(s.rows, int32(row))
	}
	s.Matched += len(matched)
	s.mostNew = max(s.mostNew, float64(unlisted)/float64(max(t.Count, 1)))
	for part, vectors := range s.vectors {
		var mean []float32
		if sample := min(len(matched), meanOf); sample > 0 {
			mean = make([]float32, vectors.Cols)
			for i := range sample {
				kernel.Axpy(mean, 1/float32(sample), vectors.Row(int(matched[i*len(matched)/sample])))
			}
		}
		s.means[part] = append(s.means[part], mean)
	}
}

// Rows is a result.RowSource. A new node starts from its nearest old nodes, and is left as
// zeros if there is none within two hops or if its type had no vectors.
func (s *Start) Rows(part model.Part, first uint32, dst kernel.Matrix) error {
	for i := range dst.Rows {
		node, row := first+uint32(i), dst.Row(i)
		if s.rows[node] >= 0 {
			copy(row, s.vectors[part].Row(int(s.rows[node])))
			continue
		}
		clear(row)
		mean := s.means[part][s.graph.TypeOf(node)]
		for hops := 1; hops <= 2 && mean != nil; hops++ {
			if count := s.addOldNodes(row, part, node, hops); count > 0 {
				// The mean counts as one more neighbour. Otherwise an item with one user would start
				// as that user's twin, and outrank every other item for similar users.
				kernel.Blend(row, 1/float32(count+1), mean, 1)
				break
			}
		}
	}
	return nil
}

// addOldNodes adds to sum the old nodes some hops from node, and counts them. Each type lies
// around its own mean, so that is taken away: what carries over is the place within the type.
func (s *Start) addOldNodes(sum []float32, part model.Part, node uint32, hops int) (count int) {
	const maxNeighbours = 32
	t := s.graph.TypeOf(node)
	if hops == 0 {
		if s.rows[node] < 0 {
			return 0
		}
		kernel.Axpy(sum, 1, s.vectors[part].Row(int(s.rows[node])))
		kernel.Axpy(sum, -1, s.means[part][t])
		return 1
	}
	neighbours := s.graph.Types[t].All().Of(node)
	for i := 0; i < len(neighbours); i += len(neighbours)/maxNeighbours + 1 {
		count += s.addOldNodes(sum, part, neighbours[i], hops-1)
	}
	return count
}
