package export

import (
	"errors"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
)

func printedWalks(t *testing.T, g *graph.Graph, settings config.Settings, limit int) string {
	t.Helper()
	var text strings.Builder
	if err := Walks(t.Context(), &text, g, settings, limit); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestWalksShowKeptTypesAndEscapeIDs(t *testing.T) {
	g := graphtest.Parse(t, "author:5% paper:p\npaper:p venue:v:1")
	settings := config.Settings{Metapaths: []string{"author-paper-venue-paper-author"}, Length: 5, Walks: 2}
	if got, want := printedWalks(t, g, settings, 0), strings.Repeat("author:5%25 paper:p venue:v:1 paper:p author:5%25\n", 2); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	settings.Keep = []string{"author", "venue"}
	if got, want := printedWalks(t, g, settings, 1), "author:5%25 venue:v:1 author:5%25\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := Walks(t.Context(), nil, g, config.Settings{Model: config.BiNE}, 0); !errors.Is(err, fault.ErrBadInput) {
		t.Errorf("bine gave %v", err)
	}
}

// Subsampling makes the number of tokens depend on every random choice.
func TestWalksAreThoseOfTraining(t *testing.T) {
	g := graphtest.Parse(t, "a:1 b:1\na:2 b:1\na:2 b:2\na:3 b:2\na:3 b:3")
	settings := config.Settings{Dim: 16, Walks: 100, Epochs: 2, Subsample: 0.02, Seed: 7}
	run, err := coordinator.Train(t.Context(), coordinator.Job{Graph: g, Settings: settings, Out: t.TempDir(), Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	all := printedWalks(t, g, settings, 0)
	if tokens := len(strings.Fields(all)); int64(tokens) != run.Tokens {
		t.Errorf("printed %d tokens, and trained on %d", tokens, run.Tokens)
	}
	if first := printedWalks(t, g, settings, 101); strings.Count(first, "\n") != 101 || !strings.HasPrefix(all, first) {
		t.Errorf("a limit of 101 gave %d walks, or not the first", strings.Count(first, "\n"))
	}
}
