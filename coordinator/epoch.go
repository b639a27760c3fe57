package coordinator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/worker"
)

var errNotHeld = errors.New("no server has it")

// epoch is the engine of a cluster, for as long as one set of servers lasts.
type epoch struct {
	*paramserver.Client
	cluster *cluster
	alive   context.Context
	// servers has the shards' holders first, and then any spares.
	servers []*membership.Peer
	// began is false while the shards hold nothing that the last checkpoint lacks.
	began atomic.Bool
}

func (c *cluster) runEpoch(ctx context.Context, servers []*membership.Peer) (err error) {
	alive, end := context.WithCancelCause(ctx)
	defer end(nil)
	for _, server := range servers[:c.options.Servers] {
		defer context.AfterFunc(server.Alive, func() {
			end(fmt.Errorf("%w from the server at %s: %s", wire.ErrUnreachable, server.Address, context.Cause(server.Alive).Error()))
		})()
	}
	e := &epoch{cluster: c, alive: alive, servers: servers}
	if e.Client, _, err = e.dial(servers[:c.options.Servers], rand.Uint64()); err == nil {
		recovering := c.epoch.Swap(e) != nil
		defer c.dispatcher.setEpoch(nil)
		err = c.drive(c.interrupt, e, func() error { return e.admitWorkers(recovering) })
	}
	// Servers that were interrupted too leave as soon as the checkpoint is written, which is no loss.
	if err == nil || errors.Is(err, fault.ErrInterrupted) {
		return err
	}
	return cmp.Or(context.Cause(alive), err)
}

// dial connects to servers for as long as all of them, and the epoch, last.
func (e *epoch) dial(servers []*membership.Peer, number uint64) (client *paramserver.Client, hangUp func(), err error) {
	ctx, hangUp := context.WithCancel(e.alive)
	where := paramserver.Map{Epoch: number, Layout: e.cluster.model.Layout}
	for _, server := range servers {
		where.Servers = append(where.Servers, server.Address)
		unwatch := context.AfterFunc(server.Alive, hangUp)
		context.AfterFunc(ctx, func() { unwatch() })
	}
	client, err = paramserver.Dial(ctx, e.cluster.node, where)
	return client, hangUp, err
}

func (e *epoch) admitWorkers(recovering bool) error {
	c := e.cluster
	settings, err := json.Marshal(c.job.Settings)
	if err != nil {
		return err
	}
	c.tally.run.Servers = c.options.Servers
	job := worker.Description{Graph: c.tally.run.Graph, Settings: string(settings), Parts: c.parts}
	c.dispatcher.setEpoch(&worker.Assignment{Map: e.Map, Job: job, Exact: c.options.Exact})

	wanted := c.options.Workers
	if recovering {
		wanted = min(wanted, max(len(c.roster.Peers(membership.Worker)), 1))
	}
	c.setState("waiting for workers")
	waiting, cancel := context.WithCancel(e.alive)
	defer cancel()
	defer context.AfterFunc(c.interrupt, cancel)()
	return c.dispatcher.awaitWorkers(waiting, wanted)
}

func (e *epoch) train(pause context.Context, stage int, todo *backlog) error {
	e.began.Store(true)
	return e.cluster.dispatcher.train(e.alive, pause, stage, todo)
}

// Prune also reaches the spares, which may hold the files of an earlier epoch.
func (e *epoch) Prune(job string, keep []string) error {
	err := e.Client.Prune(job, keep)
	spares := slices.DeleteFunc(e.cluster.roster.Peers(membership.Server), func(p *membership.Peer) bool {
		return slices.Contains(e.Servers, p.Address)
	})
	client, hangUp, unreachable := e.dial(spares, e.Epoch)
	defer hangUp()
	if unreachable != nil {
		return errors.Join(err, unreachable)
	}
	return errors.Join(err, client.Prune(job, keep))
}

// restore has each file sent by a server that holds it. A checkpoint that was made on one
// machine lies in the coordinator's own folder.
func (e *epoch) restore(files []paramserver.File) error {
	holders, hangUp, err := e.dial(e.servers, e.Epoch)
	defer hangUp()
	if err != nil {
		return err
	}
	held, err := holders.List()
	if err != nil {
		return err
	}
	duties := make([][]paramserver.File, len(held))
	for _, file := range files {
		if holder := leastBusyHolder(file, held, duties); holder >= 0 {
			duties[holder] = append(duties[holder], file)
		} else if dir, err := file.Folder([]string{e.cluster.folder.dir}); err != nil {
			return fmt.Errorf("%w, and %w", err, errNotHeld)
		} else if err := file.Restore(dir, e); err != nil {
			return err
		}
	}
	return holders.Restore(duties, e.Map)
}

func leastBusyHolder(file paramserver.File, held [][]string, duties [][]paramserver.File) int {
	best := -1
	for i, names := range held {
		if slices.Contains(names, file.Name) && (best < 0 || len(duties[i]) < len(duties[best])) {
			best = i
		}
	}
	return best
}
