// Package catalog builds a model from its name.
package catalog

import (
	"strings"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/bine"
	"github.com/hetvec/hetvec/internal/model/nshe"
	"github.com/hetvec/hetvec/internal/model/skipgram"
)

// New checks s against g, fills its defaults and returns the model. Given the same graph and
// the filled settings, any process builds the same model.
func New(g *graph.Graph, s *config.Settings) (*model.Model, error) {
	if err := s.Normalize(); err != nil {
		return nil, err
	}
	switch s.Model {
	case config.Metapath2vec, config.Metapath2vecPlusPlus, config.DeepWalk:
		return skipgram.New(g, s)
	case config.NSHE:
		return nshe.New(g, s)
	case config.BiNE:
		return bine.New(g, s)
	default:
		return nil, fault.BadInput("there is no model %q; choose from %s", s.Model, strings.Join(config.Models, ", "))
	}
}
