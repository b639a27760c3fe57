package membership

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/wire"
)

func newNode(t *testing.T, role Role, options Options) *Node {
	t.Helper()
	node, err := NewNode(t.Context(), role, options)
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func newRoster(t *testing.T) *Roster {
	t.Helper()
	roster, err := NewRoster(newNode(t, Coordinator, Options{}))
	if err != nil {
		t.Fatal(err)
	}
	roster.Serve(nil)
	t.Cleanup(roster.Close)
	return roster
}

func attend(t *testing.T, role Role, port int, options Options) <-chan error {
	node, ended := newNode(t, role, options), make(chan error, 1)
	go func() {
		ended <- node.Attend(t.Context(), port, func(ctx context.Context, _ string) error { <-ctx.Done(); return nil })
	}()
	return ended
}

// awaitPeer returns the first member of a role that is not old.
func awaitPeer(t *testing.T, roster *Roster, role Role, old *Peer) (peer *Peer) {
	roster.Await(t.Context(), func() bool {
		for _, peer = range roster.Peers(role) {
			if peer != old {
				return true
			}
		}
		return false
	})
	return peer
}

func TestMembersLearnTheOutcomeHoweverLateTheyCome(t *testing.T) {
	for _, outcome := range []error{nil, fault.BadInput("no such metapath")} {
		roster := newRoster(t)
		early := attend(t, Server, 1234, Options{Join: roster.Address})
		if peer := awaitPeer(t, roster, Server, nil); peer.Address != "127.0.0.1:1234" {
			t.Errorf("gossip gave the address %q", peer.Address)
		}
		roster.Decide(outcome)
		for _, ended := range []<-chan error{early, attend(t, Worker, 0, Options{Join: roster.Address})} {
			if err := <-ended; fault.ExitCode(err) != fault.ExitCode(outcome) {
				t.Errorf("outcome %v: a member ended with %v", outcome, err)
			}
		}
	}
}

func TestDroppedMemberReturnsUnderANewName(t *testing.T) {
	roster := newRoster(t)
	attend(t, Worker, 0, Options{Join: roster.Address})
	old := awaitPeer(t, roster, Worker, nil)
	old.Drop(errors.New("for the test"))
	if again := awaitPeer(t, roster, Worker, old); again.Name == old.Name {
		t.Errorf("it is still %s", old.Name)
	}
	if _, err := roster.Find(old.Name); !errors.Is(err, wire.ErrStale) {
		t.Errorf("the old name gave %v", err)
	}
}

func TestFalseDeathInGossipIsHarmless(t *testing.T) {
	roster := newRoster(t)
	ended := attend(t, Worker, 0, Options{Join: roster.Address})
	peer := awaitPeer(t, roster, Worker, nil)
	before := roster.node.Transport.Traffic.Received.Load()
	for range 3 {
		roster.node.gossip.Load().about(peer.Name).suspected <- struct{}{}
	}
	for roster.node.Transport.Traffic.Received.Load() == before {
		time.Sleep(time.Millisecond) // until the ping is answered
	}
	if peer.Alive.Err() != nil {
		t.Errorf("it was dropped: %v", context.Cause(peer.Alive))
	}
	if roster.Decide(nil); <-ended != nil {
		t.Error("it did not hear of the end")
	}
}

func TestOneAddressNeverCountsAsTwoServers(t *testing.T) {
	roster := newRoster(t)
	attend(t, Server, 1234, Options{Join: roster.Address})
	old := awaitPeer(t, roster, Server, nil)
	attend(t, Server, 1234, Options{Join: roster.Address})
	if awaitPeer(t, roster, Server, old); old.Alive.Err() == nil {
		t.Error("both sessions are alive")
	}
}

func TestMemberGivesUpOnALostCoordinator(t *testing.T) {
	roster := newRoster(t)
	ended := attend(t, Worker, 0, Options{Join: roster.Address, Patience: 50 * time.Millisecond})
	awaitPeer(t, roster, Worker, nil)
	roster.Close()
	if err := <-ended; fault.ExitCode(err) != fault.ExitFailure || !strings.Contains(err.Error(), "coordinator at "+roster.Address) {
		t.Errorf("got %v", err)
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"head": "head:7400", "head:1": "head:1", ":1": ":1", "::1": "[::1]:7400", "[::1]": "[::1]:7400", "[::1]:9": "[::1]:9",
		"head:http": "", "head:65535": "", "http://head:1": "",
	} {
		host, port, err := splitAddress(address, Coordinator)
		if (err != nil) != (want == "") || err == nil && joinAddress(host, port) != want {
			t.Errorf("%s: got %s, %d, %v", address, host, port, err)
		}
	}
	for _, listen := range []string{"0.0.0.0", ":7400"} {
		if _, err := NewNode(t.Context(), Coordinator, Options{Listen: listen}); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("%s without a secret gave %v", listen, err)
		}
	}
}

func TestTakenGossipPortIsRefusedAtOnce(t *testing.T) {
	taken := newRoster(t).listener.Addr().(*net.TCPAddr).Port
	_, err := NewRoster(newNode(t, Coordinator, Options{Listen: joinAddress("127.0.0.1", taken-1)}))
	if err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Errorf("got %v", err)
	}
}

func TestLastingFailureIsLoggedWithItsPresentCause(t *testing.T) {
	var log strings.Builder
	node := newNode(t, Worker, Options{Patience: time.Minute, Log: slog.New(slog.NewTextHandler(&log, nil))})
	synctest.Test(t, func(t *testing.T) {
		cause := "refused"
		_ = node.Persist(t.Context(), "cannot join", func(func()) error {
			defer func() { cause = "blocked" }()
			return errors.New(cause)
		})
	})
	if lines := strings.Count(log.String(), "blocked"); lines == 0 || lines > reminders {
		t.Errorf("the log is:\n%s", &log)
	}
}
