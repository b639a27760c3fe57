package nshe

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// exactRows is about how many rows a batch of the final stages reads. A node with more
// neighbours is a hub.
const exactRows = 1 << 13

// exact builds the stages that compute the result from whole neighbourhoods. Each layer reads
// one part and replaces the other, so a batch can be repeated after a failure.
//
// No batch could hold the neighbours of a large hub. So they are summed in pieces, each kept
// in the row of a stand-in: another node, whose own value is written only after the hubs'.
type exact struct {
	*network
	pieceSize int
	// standIns has those of each hub, and pieces what each stand-in sums.
	standIns map[uint32][]uint32
	pieces   map[uint32]piece
	steps    sync.Pool
}

// piece is a node's edges from first on, as many as fit.
type piece struct {
	node  uint32
	first int
}

func newExact(n *network, pieceSize int) *exact {
	e := &exact{network: n, pieceSize: pieceSize, steps: sync.Pool{New: func() any { return newStep(n) }}}
	for !e.assignStandIns() {
		e.pieceSize *= 2
	}
	return e
}

// assignStandIns reports whether there were enough.
func (e *exact) assignStandIns() bool {
	e.standIns, e.pieces = map[uint32][]uint32{}, map[uint32]piece{}
	nodes, next := uint32(e.Nodes()), uint32(0)
	for hub := range nodes {
		degree := e.degree(hub)
		for first := 0; degree > e.pieceSize && first < degree; first += e.pieceSize {
			for next < nodes && e.ordinaryWork(next) == 0 {
				next++
			}
			if next == nodes {
				return false
			}
			e.standIns[hub], e.pieces[next] = append(e.standIns[hub], next), piece{hub, first}
			next++
		}
	}
	return true
}

// ordinaryWork counts the rows that node reads, or is 0 if it is a hub or has no edge.
func (e *exact) ordinaryWork(node uint32) float32 {
	if degree := e.degree(node); degree > 0 && degree <= e.pieceSize {
		return float32(degree + 1)
	}
	return 0
}

// stages returns the stages, and the part that they leave the result in.
func (e *exact) stages() (stages []*model.Stage, output model.Part) {
	stages = append(stages, e.projection())
	from, to := model.Context, model.Embedding
	for l := range e.convolutions {
		name := fmt.Sprintf("layer %d", l+1)
		finish := func(s *step, sums kernel.Matrix) kernel.Matrix { return s.finishLayer(l, sums) }
		if len(e.pieces) > 0 {
			stages = append(stages, e.pieceStage(name+" hub pieces", from, to), e.hubStage(name+" hubs", to, finish))
		}
		whole := func(node uint32, batch *model.Batch) { e.appendPiece(piece{node, 0}, batch) }
		stages = append(stages, e.sumStage(name, from, to, e.ordinaryWork, whole, finish))
		from, to = to, from
	}
	return stages, from
}

func (s *step) finishLayer(l int, sums kernel.Matrix) kernel.Matrix {
	outputs := s.convolve(l, sums)
	if l == len(s.convolutions)-1 {
		for i := range outputs.Rows {
			resize(outputs.Row(i), outputs.Row(i), 1)
		}
	}
	return outputs
}

func (e *exact) projection() *model.Stage {
	return e.stage("projection", model.Embedding, model.Context, e.oneIfLinked,
		func(nodes []uint32, _ int, batch *model.Batch) { batch.Nodes = append(batch.Nodes, nodes...) },
		func(s *step, _ *model.Batch) kernel.Matrix { return s.project() })
}

func (e *exact) pieceStage(name string, from, to model.Part) *model.Stage {
	work := func(node uint32) float32 {
		if _, standsIn := e.pieces[node]; standsIn {
			return float32(e.pieceSize)
		}
		return 0
	}
	terms := func(node uint32, batch *model.Batch) { e.appendPiece(e.pieces[node], batch) }
	return e.sumStage(name, from, to, work, terms, func(_ *step, sums kernel.Matrix) kernel.Matrix { return sums })
}

func (e *exact) hubStage(name string, part model.Part, finish func(*step, kernel.Matrix) kernel.Matrix) *model.Stage {
	work := func(node uint32) float32 { return float32(len(e.standIns[node])) }
	terms := func(hub uint32, batch *model.Batch) {
		for _, standIn := range e.standIns[hub] {
			batch.Nodes, batch.Values = append(batch.Nodes, standIn), append(batch.Values, 1)
		}
	}
	return e.sumStage(name, part, part, work, terms, finish)
}

// appendPiece adds a piece's terms to batch. A node's first piece has its loop.
func (e *exact) appendPiece(p piece, batch *model.Batch) {
	edges := e.edges(p.node)
	if p.first == 0 {
		batch.Nodes, batch.Values = append(batch.Nodes, p.node), append(batch.Values, edges.loopShare())
	}
	for i := p.first; i < min(p.first+e.pieceSize, len(edges.to)); i++ {
		batch.Nodes, batch.Values = append(batch.Nodes, edges.to[i]), append(batch.Values, e.share(p.node, edges, i))
	}
}

// sumStage gives each node a weighted sum of rows, passed through finish. A batch lists its
// own nodes and then their terms, with the weights in Values and their ends in Shape.
func (e *exact) sumStage(name string, from, to model.Part, work func(uint32) float32,
	terms func(uint32, *model.Batch), finish func(*step, kernel.Matrix) kernel.Matrix,
) *model.Stage {
	sample := func(nodes []uint32, _ int, batch *model.Batch) {
		batch.Nodes = append(batch.Nodes, nodes...)
		for _, node := range nodes {
			terms(node, batch)
			batch.Shape = append(batch.Shape, uint32(len(batch.Values)))
		}
	}
	return e.stage(name, from, to, work, sample, func(s *step, batch *model.Batch) kernel.Matrix {
		const ahead = 8
		source, rows := s.block.Vectors[from], batch.Nodes[len(batch.Shape):]
		sums, term := s.memory.zeros(len(batch.Shape), s.width), 0
		for i, end := range batch.Shape {
			for ; term < int(end); term++ {
				kernel.Prefetch(source.Row(int(rows[min(term+ahead, len(rows)-1)])))
				kernel.Axpy(sums.Row(i), batch.Values[term], source.Row(int(rows[term])))
			}
		}
		return finish(s, sums)
	})
}

// stage replaces the first rows of each batch with what compute returns.
func (e *exact) stage(name string, from, to model.Part, work func(uint32) float32,
	sample func([]uint32, int, *model.Batch), compute func(*step, *model.Batch) kernel.Matrix,
) *model.Stage {
	// A mass this large makes a merge keep nothing of the old row, also in a part that is read.
	const replacing = 1e30
	return &model.Stage{
		Name: name, Passes: 1, Work: work, UnitWork: exactRows, Sample: sample,
		Reads: only(from), Writes: only(to), ReadsDense: true, Exact: true,
		Rate: func(float64) float32 { return 0 },
		Bind: func(block *model.Block, _ []*model.Batch, threads int) []model.Trainer {
			return slices.Repeat([]model.Trainer{func(batch *model.Batch, _ float32) model.Stats {
				s := e.steps.Get().(*step)
				defer e.steps.Put(s)
				s.begin(block, batch.Nodes)
				results := compute(s, batch)
				for i, row := range batch.Nodes[:results.Rows] {
					copy(block.Vectors[to].Row(int(row)), results.Row(i))
				}
				addMass(block.Mass[to], batch.Nodes[:results.Rows], replacing)
				return model.Stats{Tokens: int64(len(batch.Nodes))}
			}}, threads)
		},
	}
}
