package worker

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/parallel"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

// round is a lease with its samples, and its rows as they came from the shards.
type round struct {
	Lease
	granted       time.Time
	stage         *model.Stage
	reads, writes paramserver.Format

	// batches mention rows of the block, and nodes gives each row's node.
	batches []*model.Batch
	spare   []*model.Batch
	nodes   []uint32
	// blockRows runs beside the Rows of each shard's parcel.
	pulled       []paramserver.Parcel
	blockRows    [][]uint32
	pushesBefore int64
	pullSeconds  float64
}

// sampler turns a lease into batches, and numbers their distinct nodes in ascending order.
type sampler struct {
	shards, threads int
	exact           bool
	words           []word
}

// word is 32 nodes' bits, beside the count of bits before them so that a look-up is one load.
type word struct{ present, before uint32 }

func newSampler(nodes, shards, threads int, exact bool) sampler {
	return sampler{shards, threads, exact, make([]word, nodes/32+1)}
}

func formats(stage *model.Stage, exact bool) (reads, writes paramserver.Format) {
	exact = exact || stage.Exact
	return paramserver.Format{Parts: stage.Reads, Dense: stage.ReadsDense, Exact: exact},
		paramserver.Format{Parts: stage.Writes, Dense: stage.WritesDense, Exact: exact}
}

func (s *sampler) sample(plans []*partition.Plan, r *round) error {
	if r.Stage < 0 || r.Stage >= len(plans) || int(slices.Max(r.Units)) >= plans[r.Stage].Units() {
		return fmt.Errorf("%w: the lease is not in this worker's plan", wire.ErrMalformed)
	}
	plan := plans[r.Stage]
	r.stage = plan.Stage
	r.reads, r.writes = formats(plan.Stage, s.exact)
	for len(r.spare) < len(r.Units) {
		r.spare = append(r.spare, new(model.Batch))
	}
	r.batches = r.spare[:len(r.Units)]
	s.eachBatch(r, func(i int) { plan.Sample(int(r.Units[i]), r.batches[i]) })
	s.listNodes(r)
	s.eachBatch(r, func(i int) {
		words, nodes := s.words, r.batches[i].Nodes
		for j, node := range nodes {
			w := words[node/32]
			nodes[j] = w.before + uint32(bits.OnesCount32(w.present&(1<<(node%32)-1)))
		}
	})
	return nil
}

func (s *sampler) eachBatch(r *round, do func(i int)) {
	_ = parallel.Threads(context.Background(), s.threads, len(r.batches), func(_, i int) { do(i) }) // never cancelled
}

func (s *sampler) listNodes(r *round) {
	words := s.words
	clear(words)
	for _, batch := range r.batches {
		for _, node := range batch.Nodes {
			words[node/32].present |= 1 << (node % 32)
		}
	}
	r.nodes = r.nodes[:0]
	for i := range words {
		words[i].before = uint32(len(r.nodes))
		for left := words[i].present; left != 0; left &= left - 1 {
			r.nodes = append(r.nodes, uint32(32*i+bits.TrailingZeros32(left)))
		}
	}
	r.pulled, r.blockRows = alloc.Resize(r.pulled, s.shards), alloc.Resize(r.blockRows, s.shards)
	for shard := range s.shards {
		r.pulled[shard].Rows, r.blockRows[shard] = r.pulled[shard].Rows[:0], r.blockRows[shard][:0]
	}
	for blockRow, node := range r.nodes {
		shard, row := partition.Locate(node, s.shards)
		r.pulled[shard].Rows = append(r.pulled[shard].Rows, row)
		r.blockRows[shard] = append(r.blockRows[shard], uint32(blockRow))
	}
}

// unitsWithin is the largest round that fits a budget if every mention is of a new row, until
// there are no more nodes. It is at least one unit.
func unitsWithin(budget int64, plan *partition.Plan, layout model.Layout, exact bool) int {
	const surveyed = 4
	var batch model.Batch
	mentions, unitBytes := 1, 1
	for i := range min(surveyed, plan.Units()) {
		plan.Sample(i*plan.Units()/surveyed, &batch)
		mentions = max(mentions, len(batch.Nodes))
		unitBytes = max(unitBytes, 2*4*(cap(batch.Nodes)+cap(batch.Shape)+cap(batch.Values)))
	}
	rowBytes := RowBytes(plan.Stage, layout, exact)
	allNew := budget / (int64(mentions)*rowBytes + int64(unitBytes))
	allNodes := (budget - int64(layout.Nodes)*rowBytes) / int64(unitBytes)
	return int(max(allNew, allNodes, 1))
}

// RowBytes is how much of a worker's budget each distinct row of a round takes.
func RowBytes(stage *model.Stage, layout model.Layout, exact bool) int64 {
	const bookkeeping = 80
	reads, writes := formats(stage, exact)
	codec := paramserver.Codec{Dim: layout.Dim, Exact: reads.Exact}
	inTransit := 2 * (len(reads.PartList())*codec.VectorBytes() + len(writes.PartList())*codec.ChangeBytes())
	return int64(4*int(model.Parts)*layout.Width() + inTransit + bookkeeping)
}
