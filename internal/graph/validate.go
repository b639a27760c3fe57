package graph

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// tally sums up one link's edges, so that its two directions can be compared without a search.
type tally struct {
	edges int64
	// balance cancels between an edge and its reverse.
	balance uint64
}

// validate checks every invariant of a graph that came from a file. Assembly trusts them.
func (g *Graph) validate() error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	tallies := make([][]tally, len(g.Types))
	for i := range g.Types {
		group.Go(func() error {
			t := &g.Types[i]
			err := g.validateSizes(t)
			if err == nil {
				tallies[i], err = g.validateNeighbours(t)
			}
			if err != nil {
				return fmt.Errorf("type %q: %w", t.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	balances := make([]uint64, len(g.Relations))
	for i := range g.Types {
		for l, link := range g.Types[i].Links {
			balances[link.Relation] += tallies[i][l].balance
			if r := g.Relations[link.Relation]; r.Edges != tallies[i][l].edges {
				return fmt.Errorf("relation %q has the wrong count of edges", r.Name)
			}
		}
	}
	if r := slices.IndexFunc(balances, func(b uint64) bool { return b != 0 }); r >= 0 {
		return fmt.Errorf("the two directions of relation %q differ", g.Relations[r].Name)
	}
	return nil
}

func (s Strings) valid() bool {
	if s.Len() == 0 {
		return len(s.Bytes) == 0
	}
	return slices.IsSorted(s.Ends) && s.Ends[s.Len()-1] == uint64(len(s.Bytes))
}

func (g *Graph) validateSizes(t *Type) error {
	count, weights := int(t.Count), 0
	if g.hasWeights(t) {
		weights = len(t.Neighbours)
	}
	switch {
	case !t.IDs.valid() || !t.Names.valid() || t.Names.Len() != 0 && t.Names.Len() != count:
		return errors.New("bad ids or names")
	case len(t.Offsets) != count*len(t.Links)+1 || t.Offsets[0] != 0 || int(t.Offsets[len(t.Offsets)-1]) != len(t.Neighbours):
		return errors.New("bad offsets")
	case len(t.Weights) != weights:
		return errors.New("wrong number of weights")
	case t.FeatureWidth < 0 || t.FeatureWidth > len(t.Features) || len(t.Features) != count*t.FeatureWidth:
		return errors.New("wrong number of features")
	case slices.ContainsFunc(t.Features, func(x float32) bool { return x-x != 0 }):
		return errors.New("a feature is not finite")
	}
	return nil
}

func (g *Graph) validateNeighbours(t *Type) ([]tally, error) {
	tallies := make([]tally, len(t.Links))
	offsets := t.Offsets
	for node := t.First; node < t.First+t.Count; node++ {
		for l, link := range t.Links {
			begin, end := offsets[0], offsets[1]
			offsets = offsets[1:]
			if begin > end || int(end) > len(t.Neighbours) {
				return nil, errors.New("bad offsets")
			}
			run, to := t.Neighbours[begin:end], &g.Types[link.To]
			lowest, limit := to.First, to.First+to.Count
			for i, neighbour := range run {
				if neighbour < lowest || neighbour >= limit {
					return nil, errors.New("a neighbour is out of range or out of order")
				}
				lowest = neighbour + 1
				weight := float32(1)
				if t.Weights != nil {
					weight = t.Weights[int(begin)+i]
				}
				if !(weight > 0 && weight <= math.MaxFloat32) {
					return nil, errors.New("a weight is not a positive number")
				}
				tallies[l].balance += (mark(node, neighbour) - mark(neighbour, node)) * (2*uint64(math.Float32bits(weight)) + 1)
			}
			tallies[l].edges += int64(g.Relations[link.Relation].owned(node, run))
		}
	}
	return tallies, nil
}

func mark(from, to uint32) uint64 {
	high, low := bits.Mul64(uint64(from)<<32|uint64(to), 0x9e3779b97f4a7c15)
	return high ^ low
}
