package paramserver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
)

// Map says where the shards are during one epoch.
type Map struct {
	Epoch   uint64
	Layout  model.Layout
	Servers []string
}

// Client reaches all shards in parallel. It makes one call at a time.
type Client struct {
	Map
	shards []remote
	// diskWait bounds a call that reads or writes a whole file, allowing a megabyte a second.
	diskWait time.Duration
}

type remote struct {
	*wire.Conn
	place partition.Shard
	ids   []byte
	exact Rows
}

// Dial connects to every server, until ctx ends or Close is called.
func Dial(ctx context.Context, node *membership.Node, where Map) (*Client, error) {
	c := &Client{where, make([]remote, len(where.Servers)), node.Patience + time.Duration(where.Layout.Bytes())*time.Microsecond}
	err := c.each(func(i int, shard *remote) (err error) {
		shard.place = partition.Shard{Index: i, Count: len(c.shards)}
		shard.Conn, err = node.Transport.Dial(ctx, where.Servers[i])
		return err
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connections.
func (c *Client) Close() {
	for _, shard := range c.shards {
		if shard.Conn != nil {
			shard.Close()
		}
	}
}

func (c *Client) each(call func(i int, shard *remote) error) error {
	failures := make([]error, len(c.shards))
	var calls sync.WaitGroup
	for i := range c.shards {
		calls.Go(func() {
			err := call(i, &c.shards[i])
			if _, answered := errors.AsType[*wire.Failure](err); answered {
				failures[i] = fmt.Errorf("the server at %s: %w", c.Servers[i], err)
			} else if err != nil {
				failures[i] = fmt.Errorf("%w from the server at %s: %s", wire.ErrUnreachable, c.Servers[i], err.Error())
			}
		})
	}
	calls.Wait()
	return errors.Join(failures...)
}

// Parcel is one shard's share of a pull or push.
type Parcel struct {
	// Rows are the shard's own row numbers, ascending.
	Rows []uint32
	// Data has a vector or change for each part of each row. Dense is used on shard 0 alone.
	Data, Dense []byte
}

func (c *Client) request(shard *remote, format Format, parcel *Parcel) exchangeRequest {
	shard.ids = appendIDs(shard.ids[:0], parcel.Rows)
	format.Dense = format.Dense && shard.place.Index == 0
	return exchangeRequest{Epoch: c.Epoch, Format: format, Rows: len(parcel.Rows), IDBytes: len(shard.ids)}
}

// Pull fills each parcel with its rows. It returns how many pushes shard 0 had taken.
func (c *Client) Pull(format Format, parcels []Parcel) (pushes int64, err error) {
	rowBytes := len(format.PartList()) * Codec{c.Layout.Dim, format.Exact}.VectorBytes()
	counts := make([]int64, len(c.shards))
	err = c.each(func(i int, shard *remote) error {
		parcel := &parcels[i]
		request := c.request(shard, format, parcel)
		parcel.Data, parcel.Dense = alloc.Resize(parcel.Data, len(parcel.Rows)*rowBytes), parcel.Dense[:0]
		if request.Format.Dense {
			parcel.Dense = alloc.Resize(parcel.Dense, DenseCodec(c.Layout).VectorBytes())
		}
		if err := shard.Call(wire.Pull, request, &counts[i], shard.ids); err != nil {
			return err
		}
		return shard.Fill(parcel.Data, parcel.Dense)
	})
	return counts[0], err
}

// Push merges each parcel's changes into its shard. It returns how many pushes shard 0 had taken.
func (c *Client) Push(ticket Ticket, format Format, parcels []Parcel) (pushes int64, err error) {
	counts := make([]int64, len(c.shards))
	err = c.each(func(i int, shard *remote) error {
		request := c.request(shard, format, &parcels[i])
		request.Ticket = ticket
		return shard.Call(wire.Push, request, &counts[i], shard.ids, parcels[i].Data, parcels[i].Dense)
	})
	return counts[0], err
}

// Put implements Table for up to ChunkRows rows.
func (c *Client) Put(rows *Rows) error {
	size := int(model.Parts) * c.Layout.Dim
	for i := range c.shards {
		c.shards[i].exact.Resize(0, 0)
	}
	for i, node := range rows.Nodes {
		shard, _ := partition.Locate(node, len(c.shards))
		share := &c.shards[shard].exact
		share.Nodes, share.Trained = append(share.Nodes, node), append(share.Trained, rows.Trained[i])
		share.Values = append(share.Values, rows.Values[i*size:][:size]...)
	}
	c.shards[0].exact.Dense = append(c.shards[0].exact.Dense, rows.Dense...)
	return c.each(func(_ int, shard *remote) error {
		request := putRequest{c.Epoch, len(shard.exact.Nodes), len(shard.exact.Dense) > 0}
		if request.Rows == 0 && !request.Dense {
			return nil
		}
		return shard.Call(wire.Put, request, nil, shard.exact.pieces()...)
	})
}

// Read implements Table.
func (c *Client) Read(part model.Part, first uint32, dst kernel.Matrix) error {
	return c.each(func(_ int, shard *remote) error {
		end := shard.place.Rows(int(first) + dst.Rows)
		for row := shard.place.Rows(int(first)); row < end; {
			count := min(end-row, ChunkRows(c.Layout))
			if err := shard.Call(wire.Get, getRequest{c.Epoch, part, row, count}, nil); err != nil {
				return err
			}
			for stop := row + count; row < stop; row++ {
				if err := shard.Fill(alloc.Cast[byte](dst.Row(int(shard.place.Node(uint32(row)) - first)))); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Reset begins the epoch, with every row at its first value.
func (c *Client) Reset() error {
	return c.each(func(_ int, shard *remote) error {
		return shard.CallWithin(c.diskWait, wire.Reset, resetRequest{c.Epoch, c.Layout, shard.place}, nil)
	})
}

// Save has every server write its shard to its own folder.
func (c *Client) Save(job, generation string) ([]File, error) {
	files := make([]File, len(c.shards))
	return files, c.each(func(i int, shard *remote) error {
		return shard.CallWithin(c.diskWait, wire.Save, saveRequest{c.Epoch, job, generation}, &files[i])
	})
}

// List names the files that each server holds.
func (c *Client) List() ([][]string, error) {
	held := make([][]string, len(c.shards))
	return held, c.each(func(i int, shard *remote) error { return shard.CallWithin(c.diskWait, wire.List, nil, &held[i]) })
}

// Restore has each server stream the files listed for it to the shards in target.
func (c *Client) Restore(files [][]File, target Map) error {
	return c.each(func(i int, shard *remote) error {
		for _, file := range files[i] {
			if err := shard.CallWithin(c.diskWait, wire.Restore, restoreRequest{file, target}, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// Prune has every server remove a job's files, but for the generations in keep.
func (c *Client) Prune(job string, keep []string) error {
	return c.each(func(_ int, shard *remote) error {
		return shard.CallWithin(c.diskWait, wire.Prune, pruneRequest{job, keep}, nil)
	})
}
