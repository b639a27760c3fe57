// Package config declares each training setting once, with its flag, default and limits.
package config

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/fault"
)

// The models.
const (
	Metapath2vec         = "metapath2vec"
	Metapath2vecPlusPlus = "metapath2vec++"
	DeepWalk             = "deepwalk"
	NSHE                 = "nshe"
	BiNE                 = "bine"
)

var (
	// Models lists the values of Settings.Model.
	Models = []string{Metapath2vec, Metapath2vecPlusPlus, DeepWalk, NSHE, BiNE}
	// WalkModels are those that are skip-gram over walks and nothing else.
	WalkModels = Models[:3]
)

// Settings is everything that decides what is learned. A zero takes the model's default.
// JSON names are the flags' names, so that a difference can be reported by flag.
type Settings struct {
	Model     string   `json:"model"`
	Metapaths []string `json:"metapath,omitempty"`
	// Keep lists the node types that stay in a walk. Empty keeps all.
	Keep      []string `json:"keep,omitempty"`
	Dim       int      `json:"dim"`
	Walks     int      `json:"walks"`
	Length    int      `json:"length"`
	Window    int      `json:"window"`
	Negatives int      `json:"negatives"`
	Epochs    int      `json:"epochs"`
	Rate      float64  `json:"lr"`
	Subsample float64  `json:"subsample"`
	Seed      uint64   `json:"seed"`
	// SubsampleGiven makes a Subsample of zero mean off, where Init would pass its own on.
	SubsampleGiven bool `json:"-"`
	// Init is the folder of an earlier result to continue from.
	Init string `json:"init,omitempty"`

	NSHE NSHESettings `json:"nshe,omitzero"`
	BiNE BiNESettings `json:"bine,omitzero"`

	// share of the default training is left to do. Zero is all of it.
	share float64
}

// Shorten scales down the default amount of training, for vectors that have had most of it.
func (s *Settings) Shorten(share float64) { s.share = share }

// DefaultPasses shortens a model's default number of walks or epochs.
func (s *Settings) DefaultPasses(full int) int {
	return max(int(float64(full)*cmp.Or(s.share, 1)), 1)
}

// DefaultRate lowers a model's default rate in a shortened run, which would otherwise shake
// settled vectors by more than it has time to mend.
func (s *Settings) DefaultRate(full float64) float64 {
	const digits = 1e6 // so that it reads well in run.json
	return math.Round(digits*full*math.Sqrt(cmp.Or(s.share, 1))) / digits
}

func (s *Settings) counts() counts {
	return counts{
		{&s.Dim, "dim", 4096, "values in a vector (default 128)"},
		{&s.Walks, "walks", 100_000, "walks from each start node, for each metapath (default 10, more on a small graph; nshe and bine have their own)"},
		{&s.Length, "length", 10_000, "nodes in a walk (default 80)"},
		{&s.Window, "window", 128, "context nodes on each side of a centre (default 7; nshe 30, bine 5)"},
		{&s.Negatives, "negatives", 256, "negatives for each context (default 5; bine 4)"},
		{&s.Epochs, "epochs", 10_000, "passes, each with fresh samples (default 1; nshe and bine have their own)"},
	}
}

// AddFlags declares a flag for every setting.
func (s *Settings) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Model, "model", "", strings.Join(Models, ", ")+" (default metapath2vec)")
	flags.StringSliceVar(&s.Metapaths, "metapath", nil, "types to walk, such as author-paper-author; repeat for several (default: derived from the graph)")
	flags.StringSliceVar(&s.Keep, "keep", nil, "node types that stay in a walk (default all)")
	s.counts().addFlags(flags)
	flags.Var(Positive(&s.Rate), "lr", "initial learning rate (default 0.025, less with a larger window or more negatives; nshe and bine have their own)")
	flags.Func("subsample", "thin out nodes above this `share` of all tokens; 0 is off", func(text string) (err error) {
		s.Subsample, err = strconv.ParseFloat(text, 64)
		s.SubsampleGiven = true
		return err
	})
	flags.Uint64Var(&s.Seed, "seed", 0, "seed of every random choice")
	flags.StringVar(&s.Init, "init", "", "earlier result `folder` to continue from")
	s.NSHE.addFlags(flags)
	s.BiNE.addFlags(flags)
}

// Normalize fills the defaults that all models share and checks every limit.
func (s *Settings) Normalize() error {
	s.Model = strings.ToLower(cmp.Or(s.Model, Metapath2vec))
	s.Dim = cmp.Or(s.Dim, 128)
	if err := s.counts().check(); err != nil {
		return err
	}
	if !(s.Rate >= 0 && s.Rate <= math.MaxFloat32) {
		return fault.BadInput("--lr is %v, but must be a positive number", s.Rate)
	}
	if !(s.Subsample >= 0 && s.Subsample < 1) {
		return fault.BadInput("--subsample is %v, but must be at least 0 and below 1", s.Subsample)
	}
	const misplaced = "a flag of %s was given with --model %s; add --model %[1]s, or leave that flag out"
	if s.Model != NSHE && s.NSHE != (NSHESettings{}) {
		return fault.BadInput(misplaced, NSHE, s.Model)
	}
	if s.Model != BiNE && s.BiNE != (BiNESettings{}) {
		return fault.BadInput(misplaced, BiNE, s.Model)
	}
	return nil
}
