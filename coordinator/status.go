package coordinator

import (
	"context"
	"fmt"
	"time"

	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
)

// Status is a running cluster's account of itself.
type Status struct {
	State    string   `json:"state"`
	Progress Progress `json:"progress"`
	// Checkpoint is when the last one was committed, in RFC 3339, or empty.
	Checkpoint string              `json:"checkpoint"`
	Partition  partition.Quality   `json:"partition"`
	Members    []membership.Member `json:"members"`
}

func (c *cluster) status() *Status {
	status := &Status{Partition: c.quality(), Members: []membership.Member{}}
	c.mutex.Lock()
	status.State, status.Progress = c.state, c.progress
	if !c.savedAt.IsZero() {
		status.Checkpoint = c.savedAt.Format(time.RFC3339)
	}
	c.mutex.Unlock()
	for _, peer := range append(c.roster.Peers(membership.Server), c.roster.Peers(membership.Worker)...) {
		status.Members = append(status.Members, peer.Member)
	}
	return status
}

// AskStatus calls the coordinator at network.Join.
func AskStatus(ctx context.Context, network membership.Options) (*Status, error) {
	network.Listen = membership.AnyLoopbackPort // never opened, but it spares a patient look-up
	node, err := membership.NewNode(ctx, membership.Worker, network)
	if err != nil {
		return nil, err
	}
	conn, err := node.Transport.Dial(ctx, node.Join)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the coordinator: %w", err)
	}
	defer conn.Close()
	status := new(Status)
	return status, conn.Call(wire.Status, nil, status)
}
