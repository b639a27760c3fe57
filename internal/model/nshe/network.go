package nshe

import (
	"math"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

// classifierWidth is the hidden units of a schema classifier.
const classifierWidth = 32

// network is the shape of the model. Its values are in a block.
type network struct {
	*topology
	features []featureScale

	width int
	// length is that of inputs and embeddings inside the network, where values are of size 1.
	length float32

	pairwise                bool
	schemaWeight            float32
	negatives, neighbourCap int
	frozen                  bool

	// projections, contexts and classifiers have an entry for each node type.
	projections, convolutions, contexts []layer
	classifiers                         []classifier
	// layers lists each layer once, in that order, and parameters is their total size.
	layers     []layer
	parameters int
}

// classifier scores an instance from its target's embedding and the other members' contexts.
type classifier struct{ hidden, output layer }

func newNetwork(t *topology, s *config.Settings) *network {
	n := &network{
		topology: t, width: kernel.Pad(s.Dim), length: float32(math.Sqrt(float64(s.Dim))),
		pairwise: s.NSHE.Variant != config.SchemaVariant, negatives: s.Negatives,
		neighbourCap: s.NSHE.Neighbours, frozen: s.NSHE.FreezeInputs,
	}
	for kind := range t.Types {
		n.features = append(n.features, newFeatureScale(&t.Types[kind], n.length))
		n.projections = append(n.projections, n.add(layer{lead: s.Dim, extra: t.Types[kind].FeatureWidth, out: s.Dim, returns: n.width}))
	}
	for range s.NSHE.Layers {
		n.convolutions = append(n.convolutions, n.add(layer{lead: s.Dim, out: s.Dim, returns: n.width}))
	}
	if s.NSHE.Variant != config.PairwiseVariant {
		n.addSchemaLayers(s)
	}
	return n
}

func (n *network) addSchemaLayers(s *config.Settings) {
	n.schemaWeight = 1
	if n.pairwise {
		n.schemaWeight = float32(s.NSHE.SchemaWeight)
	}
	others := len(n.Types) - 1
	contextWidth := kernel.Pad(max(s.Dim/others, 1))
	var latest classifier
	for kind := range n.Types {
		n.contexts = append(n.contexts, n.add(layer{lead: s.Dim, out: contextWidth, returns: n.width}))
		if kind == 0 || s.NSHE.Variant != config.SharedVariant {
			latest.hidden = n.add(layer{lead: s.Dim, extra: others * contextWidth, out: classifierWidth, returns: n.width + others*contextWidth})
			latest.output = n.add(layer{lead: classifierWidth, out: 1, returns: classifierWidth})
		}
		n.classifiers = append(n.classifiers, latest)
	}
}

func (n *network) add(l layer) layer {
	l.offset = n.parameters
	n.parameters += l.size()
	n.layers = append(n.layers, l)
	return l
}

func (n *network) initialise(dense []float32, seed uint64) {
	const weightStream = 0x6e736865
	clear(dense)
	random := rng.New(seed, weightStream)
	for i, l := range n.layers {
		if i < len(n.projections)+len(n.convolutions) {
			l.passThrough(dense, &random)
		} else {
			l.randomise(dense, &random)
		}
	}
}
