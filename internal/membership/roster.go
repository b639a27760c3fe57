package membership

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hetvec/hetvec/internal/wire"
)

// ErrLeft is the reason to drop a member that has asked to go.
var ErrLeft = errors.New("it has left")

// Peer is a member with a session.
type Peer struct {
	Member
	// Alive ends, with the reason as its cause, when the member is lost.
	Alive context.Context
	// Drop ends the session. A member that is really alive joins again under a new name.
	Drop context.CancelCauseFunc
}

// Roster is the coordinator's side of membership.
type Roster struct {
	// Address is where members join.
	Address string

	node     *Node
	listener net.Listener
	// reserved, unless nil, holds the gossip port until gossip starts.
	reserved net.Listener
	stop     func()
	ended    chan struct{}

	mutex    sync.Mutex
	changed  chan struct{}
	peers    []*Peer
	greeting welcome
	told     int
}

// NewRoster opens the coordinator's port. Nobody is answered until Serve.
func NewRoster(node *Node) (*Roster, error) {
	listener, err := node.OpenPort()
	if err != nil {
		return nil, err
	}
	r := &Roster{
		Address: listener.Addr().String(), node: node, listener: listener,
		ended: make(chan struct{}), changed: make(chan struct{}),
	}
	if node.port != 0 {
		if r.reserved, err = node.listen(node.port + 1); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	return r, nil
}

func (r *Roster) releaseGossipPort() {
	if r.reserved != nil {
		_ = r.reserved.Close()
	}
}

// Serve admits members, and answers other calls with handlers.
func (r *Roster) Serve(handlers wire.Handlers) {
	all := wire.Handlers{wire.Hello: r.hello, wire.Attend: r.attend}
	maps.Copy(all, handlers)
	r.stop = r.node.Transport.Serve(r.listener, r.node.Log, func() wire.Handlers { return all })
}

// Close ends every session without a word, so that members wait for another coordinator.
func (r *Roster) Close() {
	r.stop()
	r.releaseGossipPort()
	r.node.stopGossip()
}

// Peers lists the members of a role, oldest first.
func (r *Roster) Peers(role Role) []*Peer {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(r.peers), func(p *Peer) bool { return p.Role != role || p.Alive.Err() != nil })
}

// Find returns a member, or an error that matches wire.ErrStale.
func (r *Roster) Find(name string) (*Peer, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if i := slices.IndexFunc(r.peers, func(p *Peer) bool { return p.Name == name }); i >= 0 {
		return r.peers[i], nil
	}
	return nil, fmt.Errorf("%w: %s is no longer a member", wire.ErrStale, name)
}

// Await returns true once ready does, testing it whenever members change, or false when ctx ends.
func (r *Roster) Await(ctx context.Context, ready func() bool) bool {
	for {
		r.mutex.Lock()
		changed := r.changed
		r.mutex.Unlock()
		if ready() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (r *Roster) update(change func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
}

// Decide tells every member, and all who come later, that the job has finished or failed.
func (r *Roster) Decide(failure error) {
	r.update(func() { r.greeting.Outcome = &outcome{wire.AsFailure(failure)} })
	close(r.ended)
}

// Decided reports whether Decide has been called.
func (r *Roster) Decided() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.greeting.Outcome != nil
}

// AwaitTold returns once the members present, and at least expected in all, know the outcome.
// It waits no longer than a member takes to try again, or than Farewell.
func (r *Roster) AwaitTold(expected int) {
	ctx, cancel := context.WithTimeout(context.Background(), max(r.node.Farewell, min(r.node.Timeout, 2*wire.MaxBackoff)))
	defer cancel()
	r.Await(ctx, func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return len(r.peers) == 0 && r.told >= expected
	})
}

// welcome starts gossip at the first call, which shows by what address members reach this host.
func (r *Roster) welcome(ctx context.Context, conn *wire.Conn) (welcome, error) {
	ip, err := r.node.advertisedIP(ctx, conn)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err != nil || r.greeting.Label != "" || r.greeting.Outcome != nil {
		return r.greeting, err
	}
	self := Member{newName(Coordinator), Coordinator, r.Address}
	r.releaseGossipPort()
	g, err := r.node.startGossip(self, ip, self.Name)
	if err == nil {
		r.greeting = welcome{Gossip: g.address, Label: self.Name, PingEvery: r.node.Timeout}
	}
	return r.greeting, err
}

func (r *Roster) greet(conn *wire.Conn, greeting welcome) error {
	err := conn.Send(wire.Reply, greeting)
	if greeting.Outcome != nil {
		r.update(func() { r.told++ })
	}
	return err
}

func (r *Roster) hello(ctx context.Context, conn *wire.Conn) error {
	greeting, err := r.welcome(ctx, conn)
	if err != nil {
		r.node.Log.Error("cannot admit a member", "error", err)
		return err
	}
	return r.greet(conn, greeting)
}

// attend lasts as long as the member's session.
func (r *Roster) attend(ctx context.Context, conn *wire.Conn) error {
	var name string
	greeting, err := r.welcome(ctx, conn)
	if err = errors.Join(err, conn.Decode(&name)); err != nil {
		return err
	}
	if greeting.Outcome != nil {
		return r.greet(conn, greeting)
	}
	bounded, cancel := context.WithTimeout(ctx, r.node.Timeout)
	defer cancel()
	heard, err := r.node.gossip.Load().await(bounded, name)
	if err != nil {
		return err
	}
	peer := &Peer{Member: heard.Member}
	peer.Alive, peer.Drop = context.WithCancelCause(ctx)
	r.update(func() {
		for _, other := range r.peers {
			// One process must never be given two shards.
			if peer.Role == Server && other.Address == peer.Address {
				other.Drop(errors.New("a new session has its address"))
			}
		}
		r.peers = append(r.peers, peer)
	})
	r.node.Log.Info("member joined", "name", name, "address", peer.Address)
	if err = r.greet(conn, greeting); err == nil {
		err = r.watch(peer, conn, heard.suspected)
	}
	peer.Drop(err)
	if errors.Is(err, ErrLeft) {
		r.node.Log.Info("member left", "name", name)
	} else if err != nil && ctx.Err() == nil {
		r.node.Log.Warn("member lost", "name", name, "address", peer.Address, "error", err)
	}
	r.update(func() { r.peers = slices.DeleteFunc(r.peers, func(p *Peer) bool { return p == peer }) })
	return wire.ErrHangUp
}

// watch pings a member now and then, and at once when gossip suspects it. Gossip alone never
// ends a session, so a member that is only short of CPU loses nothing.
func (r *Roster) watch(peer *Peer, conn *wire.Conn, suspected <-chan struct{}) error {
	answered := make(chan struct{}, 1)
	go func() {
		for peer.Alive.Err() == nil {
			if _, err := conn.Receive(wire.Forever); err != nil {
				peer.Drop(fmt.Errorf("its connection closed: %w", err))
			}
			select {
			case answered <- struct{}{}:
			default:
			}
		}
	}()
	timer := time.NewTimer(r.node.Timeout)
	defer timer.Stop()
	for pinged := false; ; {
		select {
		case <-peer.Alive.Done():
			return context.Cause(peer.Alive)
		case <-r.ended:
			return r.sayGoodbye(peer, conn)
		case <-answered:
			pinged = false
			timer.Reset(r.node.Timeout)
		case <-suspected:
			if !pinged {
				timer.Reset(0)
			}
		case <-timer.C:
			if pinged {
				return fmt.Errorf("it did not answer a ping in %v", r.node.Timeout)
			}
			if err := conn.Send(wire.Ping, nil); err != nil {
				return err
			}
			pinged = true
			timer.Reset(r.node.Timeout)
		}
	}
}

// sayGoodbye waits for the member to hang up, since closing first could discard the message.
func (r *Roster) sayGoodbye(peer *Peer, conn *wire.Conn) error {
	err := conn.Send(wire.End, r.greeting.Outcome)
	if err == nil {
		<-peer.Alive.Done()
	}
	r.update(func() { r.told++ })
	return err
}
