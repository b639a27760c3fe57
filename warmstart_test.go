package hetvec_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec"
)

// pairs is a table that links each of n nodes to two of 20 others.
func pairs(t *testing.T, from, to string, n int) string {
	text := from + "\t" + to + "\n"
	for i := range n {
		text += fmt.Sprintf("%d\t%d\n%[1]d\t%[3]d\n", i, i%20, (i*3+1)%20)
	}
	return table(t, from+"_"+to+".tsv", text)
}

func small(s hetvec.Settings) hetvec.Settings {
	s.Dim, s.Length, s.Window = 8, 6, 2
	return s
}

func TestWarmStartWorksInProportionToTheChange(t *testing.T) {
	for _, model := range []string{"metapath2vec", "bine"} {
		old, dir := train(t, hetvec.Job{Graph: []string{pairs(t, "user", "item", 100)}, Settings: small(hetvec.Settings{Model: model})})
		work := func(users int, s hetvec.Settings) float64 {
			s.Init = dir
			warm, _ := train(t, hetvec.Job{Graph: []string{pairs(t, "user", "item", users)}, Settings: s})
			is, was := warm.Run().Settings, old.Run().Settings
			return float64(is.Walks*is.Epochs) / float64(was.Walks*was.Epochs)
		}
		little, much, other := work(102, hetvec.Settings{}), work(300, hetvec.Settings{}), work(100, hetvec.Settings{Window: 3})
		if little > 0.11 || much < 0.75 || other != 1 {
			t.Errorf("%s: shares of a full training are %.2f for 2%% growth, %.2f for 200%% and %.2f for another window", model, little, much, other)
		}
	}
}

func TestWarmStartFollowsRelationsThatComeAndGo(t *testing.T) {
	wrote, shown, liked := pairs(t, "author", "paper", 60), pairs(t, "paper", "venue", 20), pairs(t, "author", "venue", 60)
	_, derived := train(t, hetvec.Job{Graph: []string{wrote}, Settings: small(hetvec.Settings{Walks: 2})})
	grown, grownDir := train(t, hetvec.Job{Graph: []string{wrote, shown}, Settings: hetvec.Settings{Init: derived, Walks: 2}})
	if _, trained := grown.Vector("venue", "1"); !trained {
		t.Error("a new type has no vectors")
	}
	for _, graph := range [][]string{{wrote, shown, liked}, {wrote}} {
		warm, _ := train(t, hetvec.Job{Graph: graph, Settings: hetvec.Settings{Init: grownDir, Walks: 2}})
		cold, _ := train(t, hetvec.Job{Graph: graph, Settings: small(hetvec.Settings{Walks: 2})})
		if got, want := warm.Run().Settings.Metapaths, cold.Run().Settings.Metapaths; !slices.Equal(got, want) {
			t.Errorf("the metapaths are %q, want %q", got, want)
		}
	}

	chosen := []string{"author-paper-author"}
	_, dir := train(t, hetvec.Job{Graph: []string{wrote}, Settings: small(hetvec.Settings{Walks: 2, Metapaths: chosen})})
	for range 2 {
		var warm *hetvec.Result
		warm, dir = train(t, hetvec.Job{Graph: []string{wrote, shown}, Settings: hetvec.Settings{Init: dir, Walks: 2}})
		if got := warm.Run().Settings.Metapaths; !slices.Equal(got, chosen) {
			t.Errorf("chosen metapaths became %q", got)
		}
	}
}

func TestOneBiNEFlagKeepsTheOthersInherited(t *testing.T) {
	graph := []string{pairs(t, "user", "item", 40)}
	_, dir := train(t, hetvec.Job{Graph: graph, Settings: small(hetvec.Settings{
		Model: "bine", Epochs: 2, Walks: 40, BiNE: hetvec.BiNESettings{Objective: "paper", Alpha: "0", MinWalks: 35},
	})})
	warm, _ := train(t, hetvec.Job{Graph: graph, Settings: hetvec.Settings{Init: dir, Epochs: 2, BiNE: hetvec.BiNESettings{Gamma: "0.2"}}})
	if b := warm.Run().Settings.BiNE; b.Objective != "paper" || b.Alpha != "0" || b.MinWalks != 35 || b.Gamma != "0.2" {
		t.Errorf("%+v", b)
	}
}

func TestWarmStartNeedsTheContextVectors(t *testing.T) {
	job := hetvec.Job{Graph: []string{pairs(t, "user", "item", 40)}, Out: t.TempDir(), Threads: 1, Settings: small(hetvec.Settings{Walks: 1})}
	must(hetvec.Train(t.Context(), job))
	if err := os.Remove(filepath.Join(job.Out, "context.npy")); err != nil {
		t.Fatal(err)
	}
	job.Settings.Init, job.Out = job.Out, t.TempDir()
	if _, err := hetvec.Train(t.Context(), job); !errors.Is(err, hetvec.ErrBadInput) || !strings.Contains(err.Error(), "context.npy") {
		t.Errorf("got %v", err)
	}
}

func TestANewNodeStartsBetweenItsNeighbourAndItsType(t *testing.T) {
	const edges = "user\titem\na\tx\na\ty\nb\ty\n"
	old, dir := train(t, hetvec.Job{Graph: []string{table(t, "likes.tsv", edges)}, Settings: small(hetvec.Settings{Model: "bine"})})
	warm, _ := train(t, hetvec.Job{Graph: []string{table(t, "likes.tsv", edges+"a\tz\n")}, Settings: hetvec.Settings{Init: dir, Rate: 1e-9}})
	z, _ := warm.Vector("item", "z")
	for i, got := range z {
		was := func(nodeType, id string) float32 {
			vector, _ := old.Vector(nodeType, id)
			return vector[i]
		}
		items, users := (was("item", "x")+was("item", "y"))/2, (was("user", "a")+was("user", "b"))/2
		if want := items + (was("user", "a")-users)/2; math.Abs(float64(got-want)) > 1e-4 {
			t.Fatalf("value %d is %v, want %v", i, got, want)
		}
	}
	if len(z) == 0 {
		t.Error("the new item has no vector")
	}
}
