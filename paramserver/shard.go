// Package paramserver holds the parameters: as one shard on one machine, or as a shard on each
// server of a cluster. It has the merge of workers' changes, the client and the checkpoint files.
package paramserver

import (
	"context"
	"fmt"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/parallel"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
)

// Table is all the parameters, wherever they are held. Its calls must not overlap training.
type Table interface {
	// Put overwrites rows exactly.
	Put(rows *Rows) error
	// Read fills dst with one part of the nodes from first on, and zeros for untrained nodes.
	Read(part model.Part, first uint32, dst kernel.Matrix) error
}

// Rows is the exact state of some nodes.
type Rows struct {
	Nodes []uint32
	// Trained is 1 or 0 for each node.
	Trained []byte
	// Values has every part of each node in turn, without padding.
	Values []float32
	// Dense is empty, or all the dense parameters.
	Dense []float32
}

// Resize makes room for count nodes and no dense parameters.
func (r *Rows) Resize(count, dim int) {
	r.Nodes, r.Trained = alloc.Resize(r.Nodes, count), alloc.Resize(r.Trained, count)
	r.Values, r.Dense = alloc.Resize(r.Values, count*int(model.Parts)*dim), r.Dense[:0]
}

// Vector views one part of node number i of the set.
func (r *Rows) Vector(i int, part model.Part, dim int) []float32 {
	return r.Values[(i*int(model.Parts)+int(part))*dim:][:dim]
}

// ChunkRows is how many rows move at a time to or from a file or a Table: about a mebibyte.
func ChunkRows(layout model.Layout) int { return 1 << 20 / (4*int(model.Parts)*layout.Dim + 5) }

// Shard is the rows that one process holds, and the dense parameters if it is shard 0.
type Shard struct {
	// Block is for training in place, when the shard is the whole table.
	Block *model.Block

	layout  model.Layout
	place   partition.Shard
	rows    int
	trained []atomic.Uint32

	// life is held for reading around any use of Block that a Free may overlap.
	life  sync.RWMutex
	freed bool
	// Each stripe guards a run of rows. Messages list rows in order, so they change stripe rarely.
	stripes     [64]sync.Mutex
	stripeShift int
	denseMutex  sync.Mutex
}

// NewShard allocates a shard with its rows' first values. The caller must Free it.
func NewShard(layout model.Layout, place partition.Shard) (*Shard, error) {
	if place.Index != 0 {
		layout.Dense = 0
	}
	s := &Shard{layout: layout, place: place, rows: place.Rows(layout.Nodes)}
	s.trained = make([]atomic.Uint32, s.rows/32+1)
	s.stripeShift = bits.Len(uint(s.rows / len(s.stripes)))
	var err error
	if s.Block, err = model.NewBlock(layout, s.rows); err != nil {
		return nil, err
	}
	runs := runtime.GOMAXPROCS(0)
	return s, parallel.For(context.Background(), runs, func(run int) {
		low, high := parallel.Share(s.rows, runs, run)
		for part := range model.Parts {
			for row := low; row < high; row++ {
				layout.InitRow(part, place.Node(uint32(row)), s.Block.Vectors[part].Row(row))
			}
		}
	})
}

// Free releases the rows. Calls that are under way fail.
func (s *Shard) Free() {
	s.life.Lock()
	defer s.life.Unlock()
	s.freed = true
	s.Block.Free()
}

// whileAlive must not wait on the network in use, or a stalled peer would hold up Free.
func (s *Shard) whileAlive(use func()) error {
	s.life.RLock()
	defer s.life.RUnlock()
	if s.freed {
		return fmt.Errorf("%w: the shard has been replaced", wire.ErrStale)
	}
	use()
	return nil
}

// MarkTrained records that rows have taken part in training. It may be called concurrently.
func (s *Shard) MarkTrained(rows []uint32) {
	for _, row := range rows {
		if !s.isTrained(row) {
			s.trained[row/32].Or(1 << (row % 32))
		}
	}
}

func (s *Shard) isTrained(row uint32) bool { return s.trained[row/32].Load()>>(row%32)&1 != 0 }

func (s *Shard) vector(part model.Part, row uint32) []float32 {
	return s.Block.Vectors[part].Row(int(row))[:s.layout.Dim]
}

// Put implements Table for the shard's own nodes.
func (s *Shard) Put(rows *Rows) error {
	for _, node := range rows.Nodes {
		if shard, _ := partition.Locate(node, s.place.Count); shard != s.place.Index || int(node) >= s.layout.Nodes {
			return fmt.Errorf("%w: node %d is not on shard %d", wire.ErrMalformed, node, s.place.Index)
		}
	}
	if !kernel.Finite(rows.Values) || !kernel.Finite(rows.Dense) {
		return wire.ErrNotFinite
	}
	return s.whileAlive(func() {
		for i, node := range rows.Nodes {
			_, row := partition.Locate(node, s.place.Count)
			for part := range model.Parts {
				copy(s.vector(part, row), rows.Vector(i, part, s.layout.Dim))
			}
			if rows.Trained[i] != 0 {
				s.MarkTrained([]uint32{row})
			}
		}
		copy(s.Block.Dense, rows.Dense)
	})
}

// Read implements Table, with first counting the shard's own rows.
func (s *Shard) Read(part model.Part, first uint32, dst kernel.Matrix) error {
	return s.whileAlive(func() {
		for i := range dst.Rows {
			if row := first + uint32(i); s.isTrained(row) {
				copy(dst.Row(i), s.vector(part, row))
			} else {
				clear(dst.Row(i))
			}
		}
	})
}

// prefetchAhead is how many rows ahead of the one in hand are asked into the cache.
const prefetchAhead = 6

// visit calls use, under the row's lock, for each part of each row in turn, and hands it the
// next size bytes of data.
func (s *Shard) visit(rows []uint32, parts []model.Part, data []byte, size int, use func(data []byte, vector []float32)) error {
	return s.whileAlive(func() {
		for i := 0; i < len(rows); {
			stripe := rows[i] >> s.stripeShift
			s.stripes[stripe].Lock()
			for ; i < len(rows) && rows[i]>>s.stripeShift == stripe; i++ {
				ahead := rows[min(i+prefetchAhead, len(rows)-1)]
				for _, part := range parts {
					kernel.Prefetch(s.vector(part, ahead))
					use(data[:size], s.vector(part, rows[i]))
					data = data[size:]
				}
			}
			s.stripes[stripe].Unlock()
		}
	})
}
