package membership

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// Member is what a process tells the others about itself.
type Member struct {
	// Name is new for every session, so a process that restarts is never taken for its old self.
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Address is where it answers calls. A worker answers none, and gives its host alone.
	Address string `json:"address"`
}

func newName(role Role) string { return string(role) + "-" + strings.ToLower(rand.Text()[:8]) }

// gossip confines memberlist. Its callbacks run under that library's lock, so they only copy
// and signal.
type gossip struct {
	list    *memberlist.Memberlist
	meta    []byte
	address string

	mutex sync.Mutex
	heard map[string]*rumour
}

// rumour is what gossip says of one name.
type rumour struct {
	Member
	arrived   chan struct{}
	suspected chan struct{}
}

// startGossip joins nobody yet. label keeps apart jobs that share a secret and addresses.
func (n *Node) startGossip(self Member, advertised net.IP, label string) (*gossip, error) {
	meta, err := json.Marshal(self)
	if err != nil {
		return nil, err
	}
	g := &gossip{meta: meta, heard: map[string]*rumour{}}
	config := memberlist.DefaultLANConfig()
	config.Name, config.Label, config.SecretKey = self.Name, label, n.Transport.Key("gossip")
	config.BindAddr, config.AdvertiseAddr = n.bindIP.String(), advertised.String()
	config.BindPort = 0
	if n.port != 0 {
		config.BindPort = n.port + 1
	}
	config.AdvertisePort = config.BindPort
	config.Delegate, config.Events = g, g
	config.Logger = slog.NewLogLogger(n.Log.Handler(), slog.LevelDebug)
	config.TCPTimeout = n.Timeout
	// An idle process should cost next to nothing.
	config.GossipInterval, config.EnableCompression = time.Second, false
	if g.list, err = memberlist.Create(config); err != nil {
		return nil, fmt.Errorf("cannot start gossip: %w", err)
	}
	g.address = joinAddress(advertised.String(), config.BindPort)
	n.gossip.Store(g)
	return g, nil
}

func (n *Node) stopGossip() {
	if g := n.gossip.Swap(nil); g != nil {
		_ = g.list.Shutdown()
	}
}

func (g *gossip) health() float64 {
	if g == nil {
		return 0
	}
	return float64(g.list.GetHealthScore())
}

func (g *gossip) about(name string) *rumour {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.heard[name] == nil {
		g.heard[name] = &rumour{arrived: make(chan struct{}), suspected: make(chan struct{}, 1)}
	}
	return g.heard[name]
}

// await returns once gossip has heard of name.
func (g *gossip) await(ctx context.Context, name string) (*rumour, error) {
	select {
	case <-g.about(name).arrived:
		return g.about(name), nil
	case <-ctx.Done():
		return nil, fmt.Errorf("gossip has not heard of %s", name)
	}
}

func (g *gossip) NotifyJoin(node *memberlist.Node) {
	heard := g.about(node.Name)
	if heard.Name == "" && json.Unmarshal(node.Meta, &heard.Member) == nil && heard.Name != "" {
		close(heard.arrived)
	}
}

func (g *gossip) NotifyLeave(node *memberlist.Node) {
	select {
	case g.about(node.Name).suspected <- struct{}{}:
	default:
	}
}

func (g *gossip) NodeMeta(int) []byte             { return g.meta }
func (g *gossip) NotifyUpdate(*memberlist.Node)   {}
func (g *gossip) NotifyMsg([]byte)                {}
func (g *gossip) GetBroadcasts(_, _ int) [][]byte { return nil }
func (g *gossip) LocalState(bool) []byte          { return nil }
func (g *gossip) MergeRemoteState([]byte, bool)   {}
