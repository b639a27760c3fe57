package membership

import (
	"context"
	"fmt"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/wire"
)

// welcome answers a Hello or an Attend.
type welcome struct {
	Gossip, Label string
	// PingEvery is the coordinator's timeout, which may differ from the member's.
	PingEvery time.Duration
	// Outcome is set if the job is already over.
	Outcome *outcome
}

// outcome is how a job ended.
type outcome struct{ Failure *wire.Failure }

func (o *outcome) err() error {
	if o.Failure == nil {
		return nil
	}
	return final{fmt.Errorf("the job failed: %w", o.Failure)}
}

// Duty is what a member does during a session, until ctx ends.
type Duty func(ctx context.Context, name string) error

// Attend takes part in the job until it ends, and returns nil only if it finished. A session
// that breaks is replaced by a new one under a new name. When ctx ends, the member first lets
// the coordinator secure its work. port is where the member answers calls, or 0.
func (n *Node) Attend(ctx context.Context, port int, duty Duty) error {
	return n.Persist(ctx, "cannot reach the coordinator at "+n.Join, func(progressed func()) error {
		alive, end := context.WithCancelCause(context.WithoutCancel(ctx))
		defer end(nil)
		stopAborting := context.AfterFunc(ctx, func() { end(ctx.Err()) })
		defer stopAborting()

		conn, err := n.Transport.Dial(alive, n.Join)
		if err != nil {
			return err
		}
		name := newName(n.role)
		defer n.stopGossip()
		greeting, err := n.enter(alive, conn, name, port)
		if err != nil {
			return err
		}
		if greeting.Outcome != nil {
			return greeting.Outcome.err()
		}
		progressed()
		stopAborting()
		defer context.AfterFunc(ctx, func() {
			n.takeLeave(alive, name)
			end(ctx.Err())
		})()
		return n.serve(alive, end, session{conn, name, greeting.PingEvery}, duty)
	})
}

// enter joins the gossip and turns conn into a session, unless the job is over.
func (n *Node) enter(ctx context.Context, conn *wire.Conn, name string, port int) (*welcome, error) {
	reply := new(welcome)
	if err := conn.Call(wire.Hello, nil, reply); err != nil || reply.Outcome != nil {
		return reply, err
	}
	ip, err := n.advertisedIP(ctx, conn)
	if err != nil {
		return nil, err
	}
	if ip.IsLoopback() && !conn.RemoteIP().IsLoopback() {
		return nil, fault.BadInput("the coordinator at %s could not reach this process at the loopback address of its --listen or --advertise", n.Join)
	}
	self := Member{name, n.role, ip.String()}
	if port != 0 {
		self.Address = joinAddress(ip.String(), port)
	}
	g, err := n.startGossip(self, ip, reply.Label)
	if err != nil {
		return nil, err
	}
	if _, err := g.list.Join([]string{reply.Gossip}); err != nil {
		return nil, fmt.Errorf("gossip: %w", err)
	}
	err = conn.CallWithin(2*n.Timeout, wire.Attend, name, reply)
	return reply, err
}

// session is a member's end of its connection to the coordinator.
type session struct {
	conn      *wire.Conn
	name      string
	pingEvery time.Duration
}

// serve runs duty while answering the coordinator's pings.
func (n *Node) serve(alive context.Context, end context.CancelCauseFunc, s session, duty Duty) error {
	n.Log.Info("joined the job", "name", s.name, "coordinator", n.Join)
	n.Metrics.Ready.Store(true)
	defer n.Metrics.Ready.Store(false)
	dutyErr := make(chan error, 1)
	go func() {
		err := duty(alive, s.name)
		if alive.Err() != nil {
			err = nil
		}
		dutyErr <- err
		end(err)
	}()
	over, err := answerPings(s.conn, s.pingEvery+2*n.Timeout)
	end(err)
	switch failed := <-dutyErr; {
	case over != nil:
		return over.err()
	case failed != nil:
		return final{failed}
	}
	return err
}

func answerPings(conn *wire.Conn, wait time.Duration) (*outcome, error) {
	for {
		verb, err := conn.Receive(wait)
		if err != nil {
			return nil, err
		}
		if verb == wire.End {
			over := new(outcome)
			if err := conn.Decode(over); err != nil {
				return nil, err
			}
			return over, nil
		}
		if err := conn.Send(wire.Reply, nil); err != nil {
			return nil, err
		}
	}
}

// takeLeave returns once the coordinator no longer needs what this member holds.
func (n *Node) takeLeave(ctx context.Context, name string) {
	n.Log.Info("leaving, once the coordinator has secured this member's work")
	conn, err := n.Transport.Dial(ctx, n.Join)
	if err == nil {
		err = conn.CallWithin(n.Patience, wire.Leave, name, nil)
	}
	if err != nil && ctx.Err() == nil {
		n.Log.Warn("leaving without the coordinator's answer", "error", err)
	}
}
