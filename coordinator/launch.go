package coordinator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/worker"
)

// A member that fails maxRestarts times, each within steadyAfter of starting, fails the job.
const (
	maxRestarts = 5
	steadyAfter = time.Minute
)

// Member describes a role to start on this machine.
type Member struct {
	Role    membership.Role
	Network membership.Options
	// Resources is for a worker, and CheckpointDir for a server.
	Resources     worker.Resources
	CheckpointDir string
}

// Launcher runs a member until it ends, and ends it when ctx does.
type Launcher func(ctx context.Context, member Member) error

// InProcess is the Launcher that runs a member on goroutines of this process.
func InProcess(ctx context.Context, member Member) error {
	if member.Role == membership.Worker {
		return worker.Run(ctx, member.Network, member.Resources)
	}
	return paramserver.Run(ctx, member.Network, member.CheckpointDir)
}

// launchMembers keeps the members running until stop is called, which waits for them to end.
func (c *cluster) launchMembers(abort context.CancelCauseFunc) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	member := Member{
		Network:       membership.Options{Join: c.roster.Address, Secret: c.node.Secret, Timeout: c.node.Timeout, Patience: c.node.Patience},
		Resources:     worker.Resources{Threads: c.job.Threads, Memory: c.options.WorkerMemory},
		CheckpointDir: c.folder.dir,
	}
	var members sync.WaitGroup
	for i := range c.options.Servers + c.options.Workers {
		member := member
		if member.Role = membership.Worker; i < c.options.Servers {
			member.Role = membership.Server
		}
		members.Go(func() {
			if err := c.supervise(ctx, member); err != nil {
				abort(err)
			}
		})
	}
	return func() {
		cancel()
		members.Wait()
	}
}

func (c *cluster) supervise(ctx context.Context, member Member) error {
	for restarts := 0; ; restarts++ {
		began := time.Now()
		err := c.options.Launch(ctx, member)
		if err == nil || ctx.Err() != nil || c.interrupt.Err() != nil || c.roster.Decided() {
			return nil
		}
		if time.Since(began) > steadyAfter {
			restarts = 0
		}
		if errors.Is(err, fault.ErrBadInput) {
			return fmt.Errorf("a %s cannot run: %w", member.Role, err)
		}
		if restarts == maxRestarts {
			return fmt.Errorf("a %s failed %d times in a row; the last time: %s", member.Role, restarts+1, err.Error())
		}
		c.node.Log.Warn("restarting a "+string(member.Role), "error", err)
	}
}
