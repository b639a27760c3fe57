package paramserver

import (
	"fmt"
	"maps"
	"sync"

	"github.com/hetvec/hetvec/internal/wire"
)

// Ticket names the lease that a push belongs to.
type Ticket struct {
	ID      uint64
	Attempt int
	// Floor promises that every lease below it has landed.
	Floor uint64
}

// receipts makes each lease land once. A push is applied as it streams in, so it can break off
// anywhere. Every attempt at a lease has the same rows, because its samples depend only on its
// units, so a later one carries on from the row where the last one stopped.
type receipts struct {
	mutex sync.Mutex
	floor uint64
	open  map[uint64]*receipt
}

type receipt struct {
	mutex   sync.Mutex
	attempt int
	// applied counts rows, and then one more for the dense parameters.
	applied int
}

func (r *receipts) find(ticket Ticket) (*receipt, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if ticket.Floor > r.floor {
		r.floor = ticket.Floor
		maps.DeleteFunc(r.open, func(lease uint64, _ *receipt) bool { return lease < r.floor })
	}
	if ticket.ID < r.floor {
		return nil, fmt.Errorf("%w: lease %d has already landed", wire.ErrStale, ticket.ID)
	}
	if r.open[ticket.ID] == nil {
		r.open[ticket.ID] = new(receipt)
	}
	return r.open[ticket.ID], nil
}

// advance covers rows [low, high) of a push, calling apply with how many of them to skip.
func (r *receipt) advance(attempt, low, high int, apply func(skip int) error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if attempt < r.attempt {
		return fmt.Errorf("%w: the lease has moved to another worker", wire.ErrStale)
	}
	r.attempt = attempt
	if r.applied >= high {
		return nil
	}
	skip := r.applied - low
	r.applied = high
	return apply(skip)
}
