package warmstart

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/walk"
)

// Inherit fills the unset settings that shape the objective from the result that s.Init names,
// so that the old vectors go on meaning what they did, and shortens the default training to
// suit what has changed. It reports whether the job's metapaths are ones that the user chose.
func Inherit(g *graph.Graph, s *config.Settings) (chosenMetapaths bool, err error) {
	chosenMetapaths = len(s.Metapaths) > 0
	if s.Init == "" {
		return chosenMetapaths, nil
	}
	start, err := Open(g, s.Init)
	if err != nil {
		return false, err
	}
	defer start.Close()
	run := start.earlier.Run
	was := &run.Settings
	s.Model, s.Dim = strings.ToLower(cmp.Or(s.Model, was.Model)), cmp.Or(s.Dim, was.Dim)
	switch {
	case s.Model == config.NSHE:
		return false, errNSHE
	case s.Dim != was.Dim:
		return false, fault.BadInput("--dim is %d, but the vectors in %s have %d values", s.Dim, s.Init, was.Dim)
	case s.Model != was.Model:
		return chosenMetapaths, nil
	}
	inheritObjective(s, was)
	if !chosenMetapaths && run.ChosenMetapaths {
		s.Metapaths, chosenMetapaths = was.Metapaths, true
	}
	if sameObjective(s, was) && sameMetapaths(g, s, was.Metapaths) {
		s.Shorten(trainingShare(start.change()))
	}
	return chosenMetapaths, nil
}

func inherit[T comparable](value *T, earlier T) { *value = cmp.Or(*value, earlier) }

func inheritObjective(s, was *config.Settings) {
	inherit(&s.Length, was.Length)
	inherit(&s.Window, was.Window)
	inherit(&s.Negatives, was.Negatives)
	if !s.SubsampleGiven {
		inherit(&s.Subsample, was.Subsample)
	}
	if len(s.Keep) == 0 {
		s.Keep = was.Keep
	}
	if s.Model != config.BiNE {
		return
	}
	inherit(&s.Walks, was.Walks) // which weighs BiNE's nodes, whereas its epochs set the amount
	b, earlier := &s.BiNE, &was.BiNE
	inherit(&b.Relation, earlier.Relation)
	inherit(&b.MinWalks, earlier.MinWalks)
	inherit(&b.Stop, earlier.Stop)
	inherit(&b.NegativeSampling, earlier.NegativeSampling)
	// Each objective has its own scale of factors.
	if inherit(&b.Objective, earlier.Objective); strings.EqualFold(b.Objective, earlier.Objective) {
		inherit(&b.Alpha, earlier.Alpha)
		inherit(&b.Beta, earlier.Beta)
		inherit(&b.Gamma, earlier.Gamma)
		inherit(&b.Shrink, earlier.Shrink)
	}
}

func sameObjective(s, was *config.Settings) bool {
	return s.Length == was.Length && s.Window == was.Window && s.Negatives == was.Negatives && s.Subsample == was.Subsample &&
		s.BiNE == was.BiNE && slices.Equal(s.Keep, was.Keep)
}

// sameMetapaths derives those that the user did not choose again, since the earlier ones may
// miss a new relation, or have been made for a graph with more dead ends.
func sameMetapaths(g *graph.Graph, s *config.Settings, earlier []string) bool {
	if len(s.Metapaths) > 0 || len(earlier) == 0 {
		return slices.Equal(s.Metapaths, earlier)
	}
	derived := walk.Derive(g)
	// With --keep, only some of the derived metapaths are walked.
	return (len(derived) == len(earlier) || len(s.Keep) > 0) &&
		!slices.ContainsFunc(earlier, func(path string) bool { return !slices.Contains(derived, path) })
}

// change is the largest share of new nodes in any type, or of edges gained or lost if that is more.
func (s *Start) change() float64 {
	edges := s.graph.Edges()
	return max(s.mostNew, math.Abs(float64(edges-s.earlier.Run.Edges))/float64(max(edges, 1)))
}

// trainingShare lets the work grow with the change, since a changed edge moves both of its
// ends. A graph that is half new is trained in full.
func trainingShare(change float64) float64 { return min(max(2*change, 0.1), 1) }
