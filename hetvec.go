// Package hetvec trains embeddings of heterogeneous graphs and reads the results.
// It is the whole of the module's public API.
package hetvec

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/similar"
)

type (
	// Settings has a field for each of train's model flags: Model, Metapaths, Keep, Dim, Walks,
	// Length, Window, Negatives, Epochs, Rate, Subsample, Seed, Init, NSHE and BiNE.
	// A zero takes the default, or with Init the earlier value; SubsampleGiven keeps a zero Subsample.
	Settings = config.Settings
	// NSHESettings is the type of Settings.NSHE.
	NSHESettings = config.NSHESettings
	// BiNESettings is the type of Settings.BiNE.
	BiNESettings = config.BiNESettings
	// Input has a field for each flag that describes the tables: Types, Directed, Weight,
	// Encoding, Names and Features.
	Input = input.Options
	// Progress gives Stage, Done (from 0 to 1), Tokens, TokensPerSecond, Loss and time Left.
	Progress = coordinator.Progress
	// Run is the content of a result's run.json.
	Run = result.Run
	// Node is a Type, an ID and a Name.
	Node = result.Node
	// Neighbour is a Node with its Cosine.
	Neighbour = similar.Neighbour
)

// ErrBadInput matches errors that the same input and settings would cause again.
var ErrBadInput = fault.ErrBadInput

// Job describes one training. Only Graph and Out are required.
type Job struct {
	// Graph lists edge tables or folders of them.
	Graph []string
	Input Input
	// Out is the result folder.
	Out      string
	Settings Settings

	// Threads is 0 for all cores.
	Threads int
	// Workers and Servers, if either is set, run a cluster inside this process.
	Workers, Servers int
	// MemoryLimit, in bytes, is 0 for what the machine or container has.
	MemoryLimit int64
	// CheckpointEvery is 0 for five minutes.
	CheckpointEvery time.Duration
	// Overwrite starts afresh, whatever Out holds.
	Overwrite bool

	// Logger and OnProgress may be nil.
	Logger     *slog.Logger
	OnProgress func(Progress)
}

// Train runs job and writes its result. If ctx ends first it leaves a checkpoint, from which
// the same job goes on.
func Train(ctx context.Context, job Job) (*Run, error) {
	if job.Out == "" {
		return nil, fault.BadInput("the job names no result folder")
	}
	if err := input.RefuseOutput(job.Graph, job.Out); err != nil {
		return nil, err
	}
	job.Input.Logger = job.Logger
	g, err := input.Load(ctx, job.Graph, job.Input)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	var cluster *coordinator.Cluster
	if job.Workers != 0 || job.Servers != 0 {
		cluster = &coordinator.Cluster{Workers: job.Workers, Servers: job.Servers, Launch: coordinator.InProcess}
	}
	return coordinator.Train(ctx, coordinator.Job{
		Graph: g, Settings: job.Settings, Out: job.Out, Threads: job.Threads, MemoryLimit: job.MemoryLimit, Cluster: cluster,
		CheckpointEvery: job.CheckpointEvery, Overwrite: job.Overwrite, Logger: job.Logger, OnProgress: job.OnProgress,
	})
}

// Result is a result folder, mapped read-only. It is safe for concurrent use.
type Result struct {
	folder  *result.Result
	indexes map[string]func() *result.Index
}

// Open maps the result in dir. The caller must Close it.
func Open(dir string) (*Result, error) {
	folder, err := result.Open(dir)
	if err != nil {
		return nil, err
	}
	r := &Result{folder, map[string]func() *result.Index{}}
	for _, t := range folder.Types {
		r.indexes[t.Name] = sync.OnceValue(func() *result.Index { return folder.Index(t) })
	}
	return r, nil
}

// Close unmaps the files. What the methods returned stays valid.
func (r *Result) Close() error { return r.folder.Close() }

// Run describes the training.
func (r *Result) Run() *Run { return r.folder.Run }

// Vector returns a copy of a node's vector. It reports false for an unknown or untrained node.
func (r *Result) Vector(nodeType, id string) ([]float32, bool) {
	t, err := r.folder.Type(nodeType)
	if err != nil {
		return nil, false
	}
	row, ok := r.indexes[t.Name]().Find([]byte(id))
	if !ok || !r.folder.Trained(row) {
		return nil, false
	}
	return slices.Clone(r.folder.Vectors.Row(row)), true
}

// All ranges over the trained nodes, each with a copy of its vector.
func (r *Result) All(yield func(Node, []float32) bool) {
	for row := range r.folder.Vectors.Rows {
		if r.folder.Trained(row) && !yield(r.folder.Node(row), slices.Clone(r.folder.Vectors.Row(row))) {
			return
		}
	}
}

// Similar returns the top nodes nearest by cosine to the one that query names, as type:id or
// type:name. They are of nodeType, or of the node's own type if that is empty.
// A name that several nodes share is an error that lists them.
func (r *Result) Similar(ctx context.Context, query, nodeType string, top int) (nearest []Neighbour, err error) {
	matches, err := similar.Resolve(r.folder, []string{query})
	if err != nil {
		return nil, err
	}
	if rows := matches[0]; len(rows) > 1 {
		var choices []string
		for _, row := range rows {
			node := r.folder.Node(row)
			choices = append(choices, node.Type+":"+node.ID)
		}
		return nil, fault.BadInput("%q names several nodes: %q", query, choices)
	}
	err = similar.Neighbours(ctx, r.folder, matches[0], similar.Options{Top: top, Type: nodeType}, func(row int, hits []similar.Hit) error {
		nearest = similar.NewAnswer(r.folder, row, hits).Neighbours
		return nil
	})
	return nearest, err
}
