package export

import (
	"context"
	"io"
	"slices"
	"strings"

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
	plan, words := partition.NewPlan(m, 0), nodeWords(g)
	var batch model.Batch
	var text []byte
	written := 0
	for unit := 0; unit < plan.Units() && (limit == 0 || written < limit) && ctx.Err() == nil; unit++ {
		plan.Sample(unit, &batch)
		if limit > 0 {
			batch.Shape = batch.Shape[:min(len(batch.Shape), limit-written)]
		}
		written += len(batch.Shape)
		text = appendWalks(text[:0], &batch, words)
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func nodeWords(g *graph.Graph) (words graph.Strings) {
	var word []byte
	for _, t := range g.Types {
		for i := range t.IDs.Len() {
			word = append(appendWord(word[:0], t.Name, t.IDs.At(i)), ' ')
			words.Append(word)
		}
	}
	return words
}

func appendWalks(text []byte, batch *model.Batch, words graph.Strings) []byte {
	nodes := batch.Nodes
	for _, length := range batch.Shape {
		for _, node := range nodes[:length] {
			text = append(text, words.At(int(node))...)
		}
		text[len(text)-1], nodes = '\n', nodes[length:]
	}
	return text
}
