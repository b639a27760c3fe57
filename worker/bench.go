package worker

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/parallel"
	"github.com/hetvec/hetvec/paramserver"
)

// update is a trained round's changes, encoded for the shards.
type update struct {
	Report
	pending      bool
	format       paramserver.Format
	parcels      []paramserver.Parcel
	rows         int
	pushesBefore int64
}

// bench is the block that rounds are unpacked onto, trained on and packed from.
type bench struct {
	layout   model.Layout
	threads  int
	block    *model.Block
	capacity int
}

func (b *bench) free() {
	if b.block != nil {
		b.block.Free()
	}
	b.block = nil
}

// train turns r into fresh. unlanded is this worker's update that was not yet in r's pull.
// reached hears what share of the batches has been begun.
func (b *bench) train(ctx context.Context, r *round, unlanded, fresh *update, reached func(share float64)) error {
	if err := b.fit(r); err != nil {
		return err
	}
	p := newPacker(b, r, unlanded)
	if err := p.unpack(ctx); err != nil {
		return err
	}
	trainers := r.stage.Bind(b.block, r.batches, b.threads)
	stats := make([]model.Stats, len(trainers))
	err := parallel.Threads(ctx, len(trainers), len(r.batches), func(thread, i int) {
		reached(float64(i+1) / float64(len(r.batches)))
		rate := r.stage.SharedRate(r.From+(r.To-r.From)*float64(i)/float64(len(r.batches)), r.Writers)
		stats[thread].Add(trainers[thread](r.batches[i], rate))
	})
	if err != nil {
		return err
	}
	fresh.Report = Report{Ticket: r.Ticket}
	for _, s := range stats {
		fresh.Stats.Add(s)
	}
	fresh.format, fresh.rows, fresh.pushesBefore = r.writes, len(r.nodes), r.pushesBefore
	return p.pack(ctx, fresh)
}

// fit shapes the block for a round. Room that is never written costs nothing.
func (b *bench) fit(r *round) (err error) {
	rows := len(r.nodes)
	if b.block == nil || rows > b.capacity {
		b.free()
		b.capacity = min(2*rows, b.layout.Nodes)
		if b.block, err = model.NewBlock(b.layout, b.capacity); err != nil {
			return err
		}
	}
	b.block.Nodes, b.block.DenseMass = r.nodes, 0
	for part := range model.Parts {
		b.block.Vectors[part] = kernel.View(b.block.Vectors[part].Data, rows, b.layout.Width())
		b.block.Mass[part] = alloc.Resize(b.block.Mass[part], rows)
		clear(b.block.Mass[part])
	}
	return nil
}

// packer moves one round's rows between their encoded form and the block. A row's start, which
// is the pulled vector with the unlanded change applied, is worked out again and not stored.
type packer struct {
	*bench
	round    *round
	unlanded *update
	codec    paramserver.Codec
	// These locate a part within a row's bytes, or are -1 if it is absent.
	readAt, writeAt       [model.Parts]int
	readBytes, writeBytes int
}

func newPacker(b *bench, r *round, unlanded *update) *packer {
	p := &packer{bench: b, round: r, unlanded: unlanded, codec: paramserver.Codec{Dim: b.layout.Dim, Exact: r.reads.Exact}}
	for part := range model.Parts {
		p.readAt[part], p.writeAt[part] = -1, -1
		if r.reads.Parts[part] {
			p.readAt[part], p.readBytes = p.readBytes, p.readBytes+p.codec.VectorBytes()
		}
		if r.writes.Parts[part] {
			p.writeAt[part], p.writeBytes = p.writeBytes, p.writeBytes+p.codec.ChangeBytes()
		}
	}
	return p
}

// origin is where one vector's start comes from. Either may be nil.
type origin struct{ pulled, carried []byte }

// eachVector visits the round's vectors of some parts on all threads. i counts a shard's rows.
func (p *packer) eachVector(ctx context.Context, parts []model.Part, visit func(shard, i int, part model.Part, row int, from origin)) error {
	const prefetchAhead = 4
	runs := (2*p.threads - 2 + len(p.round.pulled)) / len(p.round.pulled)
	return parallel.Threads(ctx, p.threads, runs*len(p.round.pulled), func(_, task int) {
		shard := task / runs
		pulled, blockRows := &p.round.pulled[shard], p.round.blockRows[shard]
		low, high := parallel.Share(len(blockRows), runs, task%runs)
		var earlier paramserver.Parcel
		next := 0
		if p.unlanded.pending && low < high {
			earlier = p.unlanded.parcels[shard]
			next, _ = slices.BinarySearch(earlier.Rows, pulled.Rows[low])
		}
		for i := low; i < high; i++ {
			for next < len(earlier.Rows) && earlier.Rows[next] < pulled.Rows[i] {
				next++
			}
			shared := next < len(earlier.Rows) && earlier.Rows[next] == pulled.Rows[i]
			for _, part := range parts {
				kernel.Prefetch(p.block.Vectors[part].Row(int(blockRows[min(i+prefetchAhead, high-1)])))
				var from origin
				if p.readAt[part] >= 0 {
					from.pulled = pulled.Data[i*p.readBytes+p.readAt[part]:]
					if shared && p.writeAt[part] >= 0 {
						from.carried = earlier.Data[next*p.writeBytes+p.writeAt[part]:]
					}
				}
				visit(shard, i, part, int(blockRows[i]), from)
			}
		}
	})
}

func (p *packer) denseOrigin() (from origin) {
	if p.round.reads.Dense {
		from.pulled = p.round.pulled[0].Dense
		if p.unlanded.pending && p.round.writes.Dense {
			from.carried = p.unlanded.parcels[0].Dense
		}
	}
	return from
}

func (p *packer) unpack(ctx context.Context) error {
	p.denseOrigin().load(paramserver.DenseCodec(p.layout), p.block.Dense)
	used := p.round.reads
	for part := range model.Parts {
		used.Parts[part] = used.Parts[part] || p.round.writes.Parts[part]
	}
	return p.eachVector(ctx, used.PartList(), func(_, _ int, part model.Part, row int, from origin) {
		from.load(p.codec, p.block.Vectors[part].Row(row))
	})
}

func (p *packer) pack(ctx context.Context, fresh *update) error {
	fresh.parcels = alloc.Resize(fresh.parcels, len(p.round.pulled))
	for shard, pulled := range p.round.pulled {
		parcel := &fresh.parcels[shard]
		parcel.Rows, parcel.Dense = append(parcel.Rows[:0], pulled.Rows...), parcel.Dense[:0]
		parcel.Data = alloc.Resize(parcel.Data, len(pulled.Rows)*p.writeBytes)
	}
	var diverged atomic.Bool
	merge := p.round.stage.Merge(p.round.Writers)
	if first, codec := &fresh.parcels[0], paramserver.DenseCodec(p.layout); p.round.writes.Dense {
		first.Dense = alloc.Resize(first.Dense, codec.ChangeBytes())
		diverged.Store(!p.denseOrigin().encodeChange(codec, first.Dense, p.block.Dense, p.block.DenseMass, merge))
	}
	err := p.eachVector(ctx, p.round.writes.PartList(), func(shard, i int, part model.Part, row int, from origin) {
		change := fresh.parcels[shard].Data[i*p.writeBytes+p.writeAt[part]:]
		if !from.encodeChange(p.codec, change, p.block.Vectors[part].Row(row), p.block.Mass[part][row], merge) {
			diverged.Store(true)
		}
	})
	fresh.Diverged = diverged.Load()
	return err
}

// load does vector = start.
func (o origin) load(codec paramserver.Codec, vector []float32) {
	if o.pulled == nil {
		clear(vector)
		return
	}
	codec.Decode(vector, o.pulled)
	if o.carried != nil {
		codec.Apply(vector, o.carried)
	}
}

// encodeChange writes the terms of a merge, spoiling trained, and reports whether they
// are finite. A vector that was not read replaces the shard's, if it was trained at all.
func (o origin) encodeChange(codec paramserver.Codec, change []byte, trained []float32, mass float32, merge model.Merge) bool {
	keep, gain := merge.Weights(mass)
	switch {
	case o.carried != nil:
		carriedKeep, payload := paramserver.SplitChange(o.carried)
		codec.Blend(trained, gain, o.pulled, -gain*keep*carriedKeep)
		codec.Blend(trained, 1, payload, -gain*keep)
	case o.pulled != nil:
		// A row that the last round did not touch is rare, however busy one walk kept it.
		gain = 1
		codec.Blend(trained, 1, o.pulled, -keep)
	case mass > 0:
		keep, gain = 0, 1
	default:
		clear(trained)
	}
	codec.EncodeChange(change, 1-gain*(1-keep), trained)
	return codec.Sound(change)
}
