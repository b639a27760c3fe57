// Package membership keeps track of who is in a job. Members find each other by gossip, which
// also hints at deaths. Whether a member is really lost is decided by its session: one
// connection to the coordinator, on which it must answer pings.
package membership

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/metrics"
)

// Role is what a process does in a job.
type Role string

// The roles, named as their commands are.
const (
	Coordinator Role = "coordinator"
	Server      Role = "paramserver"
	Worker      Role = "worker"
)

// defaultPorts differ so that one host can have all three roles.
var defaultPorts = map[Role]int{Coordinator: 7400, Server: 7410, Worker: 7420}

// The defaults of Options.
const (
	AnyLoopbackPort = "127.0.0.1:0"
	DefaultTimeout  = 20 * time.Second
	DefaultPatience = 10 * time.Minute
)

// Options places a process on the network. A zero takes the default.
type Options struct {
	// Join is the coordinator's address.
	Join string
	// Listen is HOST or HOST:PORT. Calls use the port and gossip the next one; 0 takes any free
	// ports. The default is any free ports on the interface that leads to Join.
	Listen string
	// Advertise is the host by which others reach this process.
	Advertise string
	Secret    string
	// Timeout is how long a peer may stay silent before it counts as lost.
	Timeout time.Duration
	// Patience is how long to wait for a missing role before giving up.
	Patience time.Duration
	// Farewell is how long a coordinator whose job is over waits for members that are slow to start.
	Farewell time.Duration

	Log     *slog.Logger
	Metrics *metrics.Registry
}

// Node is a process's presence on the network.
type Node struct {
	Options
	Transport *wire.Transport

	role   Role
	bindIP net.IP
	port   int
	gossip atomic.Pointer[gossip]
}

// NewNode checks the options and fills their defaults.
func NewNode(ctx context.Context, role Role, options Options) (*Node, error) {
	n := &Node{Options: options, role: role}
	if n.Timeout < 0 || n.Patience < 0 {
		return nil, fault.BadInput("--timeout and --patience must be positive")
	}
	n.Timeout, n.Patience = cmp.Or(n.Timeout, DefaultTimeout), cmp.Or(n.Patience, DefaultPatience)
	n.Log = cmp.Or(n.Log, slog.New(slog.DiscardHandler)).With("role", role)
	n.Metrics = cmp.Or(n.Metrics, metrics.NewRegistry())
	var err error
	if n.Transport, err = wire.NewTransport(n.Secret, n.Timeout); err != nil {
		return nil, err
	}
	host, port, err := splitAddress(cmp.Or(n.Join, "127.0.0.1"), Coordinator)
	if err != nil {
		return nil, err
	}
	n.Join = joinAddress(host, port)
	if n.Listen != "" {
		if host, n.port, err = splitAddress(n.Listen, role); err != nil {
			return nil, err
		}
	}
	// A pod's name can appear in DNS long after it starts.
	err = n.Persist(ctx, "cannot find "+host, func(func()) (err error) {
		if n.bindIP, err = n.Transport.Resolve(ctx, cmp.Or(host, "0.0.0.0")); err == nil && n.Listen == "" {
			n.bindIP, err = interfaceToward(n.bindIP, port)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	traffic := &n.Transport.Traffic
	metrics.AddNetwork(n.Metrics, traffic.Sent.Load, traffic.Received.Load, func() float64 { return n.gossip.Load().health() })
	return n, nil
}

// OpenPort listens for calls.
func (n *Node) OpenPort() (net.Listener, error) { return n.listen(n.port) }

func (n *Node) listen(port int) (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: n.bindIP, Port: port})
	if err != nil {
		return nil, fmt.Errorf("%w; each process needs its own --listen port, and the next one too", err)
	}
	return listener, nil
}

// interfaceToward asks the routing table. Connecting a UDP socket sends nothing.
func interfaceToward(ip net.IP, port int) (net.IP, error) {
	probe, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: ip, Port: port})
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	return probe.LocalAddr().(*net.UDPAddr).IP, nil
}

// advertisedIP falls back on the address of a connection that is known to work.
func (n *Node) advertisedIP(ctx context.Context, working *wire.Conn) (net.IP, error) {
	switch {
	case n.Advertise != "":
		return n.Transport.Resolve(ctx, n.Advertise)
	case n.bindIP.IsUnspecified():
		return working.LocalIP(), nil
	}
	return n.bindIP, nil
}

func splitAddress(address string, role Role) (host string, port int, err error) {
	if bare := strings.Trim(address, "[]"); !strings.Contains(bare, ":") || net.ParseIP(bare) != nil {
		return bare, defaultPorts[role], nil
	}
	host, digits, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.Atoi(digits)
	}
	if err != nil || port < 0 || port > 65534 {
		return "", 0, fault.BadInput("%q is not HOST or HOST:PORT with a port below 65535", address)
	}
	return host, port, nil
}

func joinAddress(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
