package worker

import (
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/paramserver"
)

// Assignment answers a worker that enlists: all it needs for one epoch. Enlisting gives back
// any leases that the worker held.
type Assignment struct {
	Map paramserver.Map
	Job Description
	// Exact sends all rows as float32.
	Exact bool
}

// Description is what a worker needs to derive the same plans as the coordinator.
type Description struct {
	// Graph is the graph's fingerprint, and Settings is JSON.
	Graph, Settings string
	Parts           int
}

// Lease is one round of work. It keeps its ID and units when it moves to another worker.
type Lease struct {
	paramserver.Ticket
	Stage int
	Units []uint32
	// From and To are the stage's progress, for the learning rate.
	From, To float64
	// Writers counts the workers that are training.
	Writers int
}

// Request reports a round that has landed, if any, and asks for another. The answer is a
// Lease, which has no units if there is none to be had and Wait is false.
type Request struct {
	Name    string
	Epoch   uint64
	Threads int
	// MaxUnits is the largest round of each stage that fits the worker's memory.
	MaxUnits []int
	Landed   *Report
	Wait     bool
}

// Report describes a round that every shard has taken, or one that diverged.
type Report struct {
	Ticket   paramserver.Ticket
	Stats    model.Stats
	Diverged bool

	WireBytes                   int64
	ComputeSeconds, WaitSeconds float64
}
