package export

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/model/catalog"
	"github.com/hetvec/hetvec/partition"
)

// Walks writes the walks that training with these settings sees, one to a line, with the
// word2vec export's words for nodes. It stops after limit walks, unless that is 0.
func Walks(ctx context.Context, w io.Writer, g *graph.Graph, settings config.Settings, limit int) error {
	if settings.Model != "" && !slices.Contains(config.WalkModels, strings.ToLower(settings.Model)) {
		return fault.BadInput("--model is %q, but only these train on walks alone: %s", settings.Model, strings.Join(config.WalkModels, ", "))
	}
	m, err := catalog.New(g, &settings)
	if err != nil {
		return err
	}
	plan, words := partition.NewPlan(m, 0), newLexicon(g)
	var batch model.Batch
	written := 0
	for unit := 0; unit < plan.Units() && (limit == 0 || written < limit) && ctx.Err() == nil; unit++ {
		plan.Sample(unit, &batch)
		if limit > 0 {
			batch.Shape = batch.Shape[:min(len(batch.Shape), limit-written)]
		}
		written += len(batch.Shape)
		if _, err := w.Write(words.spell(&batch)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// lexicon turns walks into text.
type lexicon struct {
	words graph.Strings
	found [][]byte
	text  []byte
}

func newLexicon(g *graph.Graph) *lexicon {
	size := 0
	for _, t := range g.Types {
		size += len(t.IDs.Bytes) + t.IDs.Len()*len(t.Name+": ")
	}
	l := &lexicon{words: graph.Strings{Bytes: alloc.Slice[byte](0, size), Ends: alloc.Slice[uint64](0, g.Nodes())}}
	var word []byte
	for _, t := range g.Types {
		for i := range t.IDs.Len() {
			word = append(appendWord(word[:0], t.Name, t.IDs.At(i)), ' ')
			l.words.Append(word)
		}
	}
	return l
}

// spell finds every word before it copies any, so that the cache misses overlap.
func (l *lexicon) spell(batch *model.Batch) []byte {
	l.found, l.text = l.found[:0], l.text[:0]
	for _, node := range batch.Nodes {
		l.found = append(l.found, l.words.At(int(node)))
	}
	words := l.found
	for _, length := range batch.Shape {
		for _, word := range words[:length] {
			l.text = append(l.text, word...)
		}
		l.text[len(l.text)-1], words = '\n', words[length:]
	}
	return l.text
}
