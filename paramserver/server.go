package paramserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/partition"
)

// Server holds one shard at a time, as the coordinator directs.
type Server struct {
	node   *membership.Node
	dir    string
	series *metrics.Shard

	current   atomic.Pointer[tenure]
	resetting sync.Mutex
}

// tenure is a shard during one epoch: from a reset until a server or the coordinator is lost.
type tenure struct {
	*Shard
	epoch    uint64
	receipts receipts
	pushes   atomic.Int64
}

// Run serves until the job ends, keeping checkpoints in dir. It returns nil only if the job finished.
func Run(ctx context.Context, options membership.Options, dir string) error {
	node, err := membership.NewNode(ctx, membership.Server, options)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fault.BadInput("cannot keep checkpoints: %w", err)
	}
	listener, err := node.OpenPort()
	if err != nil {
		return err
	}
	s := newServer(node, dir)
	defer s.replace(nil)
	defer node.Transport.Serve(listener, node.Log, s.handlers)()
	return node.Attend(ctx, listener.Addr().(*net.TCPAddr).Port, func(session context.Context, _ string) error {
		<-session.Done()
		s.replace(nil)
		return nil
	})
}

func newServer(node *membership.Node, dir string) *Server {
	return &Server{node: node, dir: dir, series: metrics.NewShard(node.Metrics)}
}

func (s *Server) handlers() wire.Handlers {
	l := &link{server: s}
	return wire.Handlers{
		wire.Pull: l.pull, wire.Push: l.push, wire.Put: l.put, wire.Get: l.get,
		wire.Reset:   wire.Command(s.reset),
		wire.Save:    wire.Unary(s.save),
		wire.Restore: wire.Command(s.restore),
		wire.List:    wire.Unary(func(context.Context, any) ([]string, error) { return list(s.dir) }),
		wire.Prune:   wire.Command(func(_ context.Context, r pruneRequest) error { return Prune(s.dir, r.Job, r.Keep) }),
	}
}

func (s *Server) during(epoch uint64) (*tenure, error) {
	if t := s.current.Load(); t != nil && t.epoch == epoch {
		return t, nil
	}
	return nil, fmt.Errorf("%w: the server has left epoch %x", wire.ErrStale, epoch)
}

func (s *Server) replace(next *tenure) {
	if old := s.current.Swap(next); old != nil {
		old.Free()
	}
}

type resetRequest struct {
	Epoch  uint64
	Layout model.Layout
	Place  partition.Shard
}

func (s *Server) reset(_ context.Context, r resetRequest) error {
	if err := r.check(); err != nil {
		return err
	}
	held := r.Layout
	held.Nodes = r.Place.Rows(held.Nodes)
	if limit := alloc.Limit(); limit > 0 && uint64(held.Bytes()) > limit {
		return fault.BadInput("its shard needs %s of memory, but it has only %s; raise --servers or lower --dim",
			humanize.IBytes(uint64(held.Bytes())), humanize.IBytes(limit))
	}
	// A slow reset of an abandoned epoch must not finish after a newer one.
	s.resetting.Lock()
	defer s.resetting.Unlock()
	s.replace(nil)
	shard, err := NewShard(r.Layout, r.Place)
	if err != nil {
		return err
	}
	s.replace(&tenure{Shard: shard, epoch: r.Epoch, receipts: receipts{open: map[uint64]*receipt{}}})
	s.series.Index.Set(float64(r.Place.Index))
	s.series.Rows.Set(float64(shard.rows))
	s.series.Bytes.Set(float64(held.Bytes()))
	s.node.Log.Info("holding a shard", "index", r.Place.Index, "of", r.Place.Count, "rows", shard.rows)
	return nil
}

func (r resetRequest) check() error {
	const most = 1 << 31
	l := r.Layout
	if l.Nodes < 0 || l.Nodes > most || l.Dim < 1 || l.Dim > 1<<16 || l.Dense < 0 || l.Dense > most ||
		r.Place.Index < 0 || r.Place.Index >= r.Place.Count || r.Place.Count > most {
		return fmt.Errorf("%w: no such shard can exist", wire.ErrMalformed)
	}
	return nil
}

type saveRequest struct {
	Epoch           uint64
	Job, Generation string
}

func (s *Server) save(_ context.Context, r saveRequest) (File, error) {
	t, err := s.during(r.Epoch)
	if err != nil {
		return File{}, err
	}
	return t.Save(s.dir, r.Job, r.Generation)
}

type restoreRequest struct {
	File File
	Map  Map
}

// restore streams one of this server's files to whichever servers now own its rows.
func (s *Server) restore(ctx context.Context, r restoreRequest) error {
	client, err := Dial(ctx, s.node, r.Map)
	if err != nil {
		return err
	}
	defer client.Close()
	return r.File.Restore(s.dir, client)
}

type pruneRequest struct {
	Job  string
	Keep []string
}
