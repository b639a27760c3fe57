package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/partition"
)

const (
	maxMembers = partition.MaxParts
	// maxSetbacks ends a job whose servers keep failing before it can reach another checkpoint.
	maxSetbacks = 20
)

// Cluster asks for a job to be run by workers and parameter servers.
type Cluster struct {
	Network membership.Options
	// Workers are awaited before the first lease. More may join later.
	Workers int
	// Servers is the number of shards.
	Servers int
	// Partition is partition.Hash, the default, or partition.Locality.
	Partition string
	// Exact sends rows as float32 and not as int8.
	Exact bool
	// RoundTokens, unless 0, is the size of a round.
	RoundTokens int

	// Launch, unless nil, starts the members on this machine, and again if they are lost.
	Launch Launcher
	// WorkerMemory is each launched worker's budget.
	WorkerMemory int64
}

func (c *Cluster) normalize() error {
	c.Workers, c.Servers, c.Partition = cmp.Or(c.Workers, 1), cmp.Or(c.Servers, 1), cmp.Or(c.Partition, partition.Hash)
	if min(c.Workers, c.Servers) < 1 || max(c.Workers, c.Servers) > maxMembers {
		return fault.BadInput("--workers and --servers must be from 1 to %d", maxMembers)
	}
	if c.Partition != partition.Hash && c.Partition != partition.Locality {
		return fault.BadInput("--partition is %q, but must be %s or %s", c.Partition, partition.Hash, partition.Locality)
	}
	return nil
}

// Dismiss tells the members that are waiting for a job that it is over: finished if outcome is
// nil, and otherwise failed. It is for a job that never starts.
func (c Cluster) Dismiss(ctx context.Context, outcome error) error {
	node, err := membership.NewNode(ctx, membership.Coordinator, c.Network)
	if err != nil {
		return err
	}
	roster, err := membership.NewRoster(node)
	if err != nil {
		return err
	}
	roster.Decide(outcome)
	roster.Serve(nil)
	defer roster.Close()
	roster.AwaitTold(max(c.Workers, 1) + max(c.Servers, 1))
	return nil
}

// cluster is a coordinator's network side.
type cluster struct {
	*training
	options    Cluster
	node       *membership.Node
	roster     *membership.Roster
	series     *metrics.Cluster
	dispatcher *dispatcher
	// interrupt ends when the job should save its state and stop.
	interrupt context.Context

	epoch   atomic.Pointer[epoch]
	quality func() partition.Quality
}

func (t *training) onCluster(ctx context.Context) error {
	c := &cluster{training: t, options: *t.job.Cluster, interrupt: ctx}
	network := c.options.Network
	network.Log, network.Metrics = t.job.Logger, t.job.Metrics
	if c.options.Launch != nil {
		network.Listen, network.Advertise, network.Secret = membership.AnyLoopbackPort, "", rand.Text()
	}
	var err error
	if c.node, err = membership.NewNode(ctx, membership.Coordinator, network); err != nil {
		return err
	}
	if c.roster, err = membership.NewRoster(c.node); err != nil {
		return err
	}
	c.serve()
	// Members are stopped last, so that none is taken for lost.
	running, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	if c.options.Launch != nil {
		defer c.launchMembers(abort)()
	}
	defer c.roster.Close()
	c.reportPartition()

	switch err = c.runEpochs(running); {
	case err == nil || ctx.Err() == nil:
		c.roster.Decide(err)
		c.roster.AwaitTold(0)
	case !errors.Is(err, fault.ErrInterrupted):
		return fmt.Errorf("%w before another checkpoint could be made: %s", fault.ErrInterrupted, err.Error())
	}
	return err
}

func (c *cluster) serve() {
	count := func(role membership.Role) func() float64 {
		return func() float64 { return float64(len(c.roster.Peers(role))) }
	}
	c.series = metrics.NewCluster(c.node.Metrics, count(membership.Worker), count(membership.Server))
	c.series.ServersWanted.Set(float64(c.options.Servers))
	c.quality = sync.OnceValue(func() partition.Quality { return c.plans[0].Measure(c.job.Graph, c.options.Workers) })
	c.dispatcher = &dispatcher{cluster: c, changed: make(chan struct{}), leaving: map[string]bool{}}
	c.dispatcher.setEpoch(nil)

	graphBytes := sync.OnceValues(func() (int64, error) { return c.job.Graph.WriteTo(io.Discard) })
	c.roster.Serve(wire.Handlers{
		wire.Enlist: wire.Unary(c.dispatcher.enlist),
		wire.Lease:  wire.Unary(c.dispatcher.lease),
		wire.Leave:  wire.Command(c.leave),
		wire.Status: wire.Unary(func(context.Context, any) (*Status, error) { return c.status(), nil }),
		wire.Graph: func(_ context.Context, conn *wire.Conn) error {
			size, err := graphBytes()
			if err == nil {
				err = conn.Begin(wire.Reply, nil, size)
			}
			if err == nil {
				_, err = c.job.Graph.WriteTo(conn)
			}
			return err
		},
	})
	c.node.Log.Info("listening", "address", c.roster.Address, "workers", c.options.Workers, "servers", c.options.Servers)
}

func (c *cluster) reportPartition() {
	quality := c.quality()
	c.series.Balance.Set(quality.Balance)
	c.series.EdgeCut.Set(quality.EdgeCut)
	c.node.Log.Info("partitioned", "balance", fmt.Sprintf("%.3f", quality.Balance), "edge_cut", fmt.Sprintf("%.3f", quality.EdgeCut))
	if chunks := c.plans[0].Units(); chunks < c.options.Workers {
		c.node.Log.Info("some workers will stay idle: the job has fewer units of work than workers", "units", chunks)
	}
}

// runEpochs goes back to the last checkpoint whenever a server is lost.
func (c *cluster) runEpochs(ctx context.Context) error {
	var retry wire.Backoff
	for setbacks := 0; ; {
		servers, err := c.awaitServers(ctx, c.options.Servers, nil)
		if err != nil {
			return err
		}
		checkpoint := c.folder.newest()
		err = c.runEpoch(ctx, servers)
		switch {
		case err == nil || c.interrupt.Err() != nil:
			return err
		case errors.Is(err, errNotHeld) && c.options.Launch == nil:
			c.node.Log.Warn("waiting for a server that has the checkpoint", "error", err)
			if _, missing := c.awaitServers(ctx, 1, servers); missing != nil {
				return cmp.Or(c.interrupt.Err(), err)
			}
			continue
		case !errors.Is(err, wire.ErrUnreachable) && !errors.Is(err, wire.ErrStale):
			return err
		case c.folder.newest() != checkpoint:
			setbacks, retry = 0, wire.Backoff{}
		}
		if setbacks++; setbacks > maxSetbacks {
			return fmt.Errorf("servers failed %d times with no checkpoint in between; the last time: %w", setbacks, err)
		}
		c.series.Recoveries.Inc()
		c.node.Log.Warn("going back to the last checkpoint", "error", err)
		retry.Wait(ctx)
	}
}

// awaitServers returns all servers once wanted of them, not counting those in known, are present.
func (c *cluster) awaitServers(ctx context.Context, wanted int, known []*membership.Peer) (servers []*membership.Peer, err error) {
	c.setState("waiting for parameter servers")
	waiting, cancel := context.WithTimeout(ctx, c.node.Patience)
	defer cancel()
	defer context.AfterFunc(c.interrupt, cancel)()
	if c.roster.Await(waiting, func() bool {
		servers = c.roster.Peers(membership.Server)
		return len(slices.DeleteFunc(slices.Clone(servers), func(p *membership.Peer) bool { return slices.Contains(known, p) })) >= wanted
	}) {
		return servers, nil
	}
	return nil, cmp.Or(context.Cause(ctx), c.interrupt.Err(),
		fmt.Errorf("only %d of %d parameter servers are present after %v; start the rest with `hetvec paramserver --join ADDRESS`",
			len(servers), wanted, c.node.Patience))
}

// leave returns once a member can go with nothing lost.
func (c *cluster) leave(_ context.Context, name string) error {
	peer, err := c.roster.Find(name)
	if err != nil {
		return err
	}
	defer peer.Drop(membership.ErrLeft)
	if peer.Role == membership.Worker {
		return c.dispatcher.retire(peer)
	}
	if e := c.epoch.Load(); e != nil && e.began.Load() && slices.Contains(e.servers[:c.options.Servers], peer) {
		select {
		case <-c.checkpointSoon():
		case <-e.alive.Done():
		}
	}
	return nil
}
