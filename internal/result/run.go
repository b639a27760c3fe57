// Package result writes and reads the folder that training leaves.
package result

import (
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// Run is the content of run.json.
type Run struct {
	FormatVersion int             `json:"format_version"`
	Settings      config.Settings `json:"settings"`
	// ChosenMetapaths is set if the user gave the metapaths, and unset if they were derived.
	ChosenMetapaths bool `json:"chosen_metapaths,omitempty"`
	// Graph is the fingerprint of the graph that was trained on.
	Graph string `json:"graph"`
	// EdgeDigest identifies that graph's edges alone.
	EdgeDigest string `json:"edge_digest"`

	Nodes     int         `json:"nodes"`
	Untrained int         `json:"untrained"`
	Edges     int64       `json:"edges"`
	Types     []TypeCount `json:"types"`

	Threads int `json:"threads"`
	Workers int `json:"workers,omitempty"`
	Servers int `json:"servers,omitempty"`

	Tokens int64 `json:"tokens"`
	// TrainSeconds includes sampling, but neither reading the graph nor writing the result.
	TrainSeconds float64 `json:"train_seconds"`
	// WireBytes, ComputeSeconds and WaitSeconds are sums over a cluster's workers.
	WireBytes      int64   `json:"wire_bytes,omitempty"`
	ComputeSeconds float64 `json:"compute_seconds,omitempty"`
	WaitSeconds    float64 `json:"wait_seconds,omitempty"`

	Loss []LossPoint `json:"loss"`
}

// HasContext reports whether the model's context vectors are part of its result.
func (r *Run) HasContext() bool { return r.Settings.Model != config.NSHE }

// TypeCount counts the nodes of one type.
type TypeCount struct {
	Name      string `json:"name"`
	Nodes     int    `json:"nodes"`
	Untrained int    `json:"untrained"`
}

// LossPoint is the mean training loss since the point before. Tokens and Seconds are totals.
type LossPoint struct {
	Stage   string  `json:"stage"`
	Tokens  int64   `json:"tokens"`
	Seconds float64 `json:"seconds"`
	Loss    float64 `json:"loss"`
}

// RowSource fills dst, which is Settings.Dim wide, with one part of the nodes from first on.
// Embedding means the model's output. An untrained node's row is zeros.
type RowSource func(part model.Part, first uint32, dst kernel.Matrix) error
