// Package nshe is NSHE (Zhao et al., IJCAI 2020) in mini-batches: a graph convolution over
// deepwalk rows and features, trained to predict edges and instances of the graph's schema.
package nshe

import (
	"cmp"
	"math"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/skipgram"
)

// Deepwalk's part is the coarse shape of the graph, since the convolutions supply each node's
// surroundings. So it gets a wider window than on its own, and on a large graph fewer walks.
const (
	defaultWindow = 30
	// A small graph gets enough walks for about walkTokens.
	walkTokens         = 1e7
	minWalks, maxWalks = 4, 200
)

const (
	defaultRate = 0.0003
	// The weights need a number of steps that does not grow with the graph. A small graph gets
	// them from many passes, up to maxEpochs, and a large one from a single pass.
	defaultSteps = 500
	maxEpochs    = 200
)

const (
	// maxRate is a step as large as the weights themselves.
	maxRate = 1
	// maxReach bounds the rows of one step, and with them a thread's memory.
	maxReach = 1 << 20
	// maxSchemaTypes bounds the classifiers, whose size grows with the square of the types.
	maxSchemaTypes = 64
)

// New returns the model for g, and fills the defaults into s. The walk settings are those of
// the deepwalk stage; the epochs and the rate are the network's.
func New(g *graph.Graph, s *config.Settings) (*model.Model, error) {
	if err := s.NSHE.Normalize(); err != nil {
		return nil, err
	}
	t := newTopology(g)
	if err := t.check(s); err != nil {
		return nil, err
	}
	m, err := t.deepWalk(s)
	if err != nil {
		return nil, err
	}
	batches := (t.linked + s.NSHE.Batch - 1) / s.NSHE.Batch
	s.Epochs = cmp.Or(s.Epochs, min((defaultSteps+batches-1)/batches, maxEpochs))
	s.Rate = cmp.Or(s.Rate, defaultRate)

	n := newNetwork(t, s)
	m.Layout.Dense = n.denseSize()
	m.InitDense = func(dense []float32) { n.initialise(dense, m.Layout.Seed) }
	final, output := newExact(n, exactRows).stages()
	m.Stages, m.Output = append(append(m.Stages, n.trainingStage(s)), final...), output
	return m, nil
}

// deepWalk returns the model that trains the input rows, and copies its defaults to s.
func (t *topology) deepWalk(s *config.Settings) (*model.Model, error) {
	walk := *s
	walk.Model, walk.Epochs, walk.Rate, walk.NSHE = config.DeepWalk, 0, 0, config.NSHESettings{}
	walk.Window = cmp.Or(walk.Window, defaultWindow)
	walk.Walks = cmp.Or(walk.Walks, min(max(walkTokens/(t.linked*cmp.Or(walk.Length, 80)), minWalks), maxWalks))
	m, err := skipgram.New(t.bothWays(), &walk)
	s.Walks, s.Length, s.Window, s.Negatives = walk.Walks, walk.Length, walk.Window, walk.Negatives
	return m, err
}

func (t *topology) check(s *config.Settings) error {
	if len(s.Metapaths) > 0 || len(s.Keep) > 0 {
		return fault.BadInput("--model nshe takes neither --metapath nor --keep: it follows the graph's schema")
	}
	if s.Rate > maxRate {
		return fault.BadInput("--lr is %v, but for nshe it is Adam's rate and must be at most %v", s.Rate, maxRate)
	}
	if t.linked == 0 {
		return fault.BadInput("the graph has no edges")
	}
	// Each of a batch's nodes brings itself, a partner and the other members of an instance.
	company := 2
	if s.NSHE.Variant != config.PairwiseVariant {
		if err := t.checkSchema(); err != nil {
			return err
		}
		company += len(t.Types) - 1
	}
	o := s.NSHE
	if reach := float64(o.Batch*company) * math.Pow(float64(o.Neighbours+1), float64(o.Layers)); reach > maxReach {
		return fault.BadInput("--batch %d, --neighbours %d and --layers %d reach up to %.0f rows in a step, but the limit is %d",
			o.Batch, o.Neighbours, o.Layers, reach, maxReach)
	}
	return nil
}
