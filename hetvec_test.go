package hetvec_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hetvec/hetvec"
	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/kernel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func academic(t *testing.T) []string {
	dir := filepath.Join(t.TempDir(), "graph")
	must(generate.Write(t.Context(), dir, 800, 1, false))
	return []string{dir}
}

func table(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// train uses one thread unless told otherwise, since Hogwild is a race by design.
func train(t *testing.T, job hetvec.Job) (*hetvec.Result, string) {
	t.Helper()
	job.Out, job.Threads = t.TempDir(), max(job.Threads, 1)
	if _, err := hetvec.Train(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	result := must(hetvec.Open(job.Out))
	t.Cleanup(func() { result.Close() })
	return result, job.Out
}

func authorF1(r *hetvec.Result) float64 {
	var values []float32
	var labels []int
	for node, vector := range r.All {
		if node.Type == "author" {
			values, labels = append(values, vector...), append(labels, must(strconv.Atoi(node.ID))%len(generate.Areas))
		}
	}
	return eval.MicroF1(kernel.View(values, len(labels), r.Run().Settings.Dim), labels, 0.5)
}

func cosine(a, b []float32) float64 {
	return float64(kernel.Dot(a, b)) / math.Sqrt(float64(kernel.Dot(a, a)*kernel.Dot(b, b)))
}

func TestEveryWalkModelLearnsThePlantedAreas(t *testing.T) {
	graph := academic(t)
	for _, s := range []hetvec.Settings{
		{Model: "metapath2vec", Dim: 20, Window: 4, Negatives: 3},
		{Model: "metapath2vec++", Dim: 32},
		{Model: "deepwalk", Dim: 33, Length: 37},
		{Dim: 32, Keep: []string{"author", "venue"}, Subsample: 1e-3},
	} {
		s.Walks = 4
		result, _ := train(t, hetvec.Job{Graph: graph, Settings: s})
		curve := result.Run().Loss
		if f1 := authorF1(result); f1 < 0.7 || curve[len(curve)-1].Loss > 0.7*curve[0].Loss {
			t.Errorf("%+v: Micro-F1 %.3f, loss from %.2f to %.2f", s, f1, curve[0].Loss, curve[len(curve)-1].Loss)
		}
	}
}

func TestOneThreadRepeatsByteForByte(t *testing.T) {
	graph := academic(t)
	vectors := func(seed uint64) []byte {
		_, dir := train(t, hetvec.Job{Graph: graph, Settings: hetvec.Settings{Walks: 1, Dim: 24, Seed: seed}})
		return must(os.ReadFile(filepath.Join(dir, "vectors.npy")))
	}
	if first := vectors(7); !bytes.Equal(first, vectors(7)) || bytes.Equal(first, vectors(8)) {
		t.Fatal("the vectors must depend on the seed and on nothing else")
	}
}

func TestThreadsCountEveryTokenAndLoss(t *testing.T) {
	graph := academic(t)
	// At so small a rate the loss stays that of a guess: ln 2 for a context and each negative.
	s := hetvec.Settings{Walks: 2, Dim: 16, Rate: 1e-20}
	one, _ := train(t, hetvec.Job{Graph: graph, Settings: s})
	eight, _ := train(t, hetvec.Job{Graph: graph, Settings: s, Threads: 8})
	if one.Run().Tokens != eight.Run().Tokens {
		t.Errorf("%d tokens on one thread, %d on eight", one.Run().Tokens, eight.Run().Tokens)
	}
	for _, point := range slices.Concat(one.Run().Loss, eight.Run().Loss) {
		if math.Abs(point.Loss-6*math.Ln2) > 1e-3 {
			t.Fatalf("loss %v", point.Loss)
		}
	}
}

func TestUnreachedNodesHaveNoVector(t *testing.T) {
	graph := []string{table(t, "ab.tsv", "a\tb\n0\t0\n2\t2\n2\t0\n"), table(t, "ac.tsv", "a\tc\n1\t0\n")}
	result, _ := train(t, hetvec.Job{Graph: graph, Settings: hetvec.Settings{Metapaths: []string{"a-b-a"}, Length: 10}})
	_, reached := result.Vector("a", "0")
	_, unreached := result.Vector("a", "1")
	if !reached || unreached || result.Run().Untrained != 2 {
		t.Errorf("a:0 %v, a:1 %v, %d untrained", reached, unreached, result.Run().Untrained)
	}
	if nearest := must(result.Similar(t.Context(), "a:0", "", 10)); len(nearest) != 1 || nearest[0].ID != "2" {
		t.Errorf("neighbours %v", nearest)
	}
	if _, err := result.Similar(t.Context(), "a:1", "", 10); !errors.Is(err, hetvec.ErrBadInput) {
		t.Errorf("an untrained query gave %v", err)
	}
}

// A tile sums its steps on a row, so the graphs that repeat rows most are the least stable.
func TestDefaultsStayStableOnDegenerateGraphs(t *testing.T) {
	var hubs strings.Builder
	for leaf := range 1000 {
		fmt.Fprintf(&hubs, "%d\t%d\n", leaf%2, leaf)
	}
	for _, edges := range []string{"0\t0\n", "0\t0\n0\t1\n1\t1\n", hubs.String()} {
		for _, s := range []hetvec.Settings{{}, {Model: "metapath2vec++"}, {Window: 40, Negatives: 40}} {
			s.Walks, s.Dim = 3, 32
			result, _ := train(t, hetvec.Job{Graph: []string{table(t, "edges.tsv", "hub\tleaf\n"+edges)}, Settings: s})
			for node, vector := range result.All {
				if length := math.Sqrt(float64(kernel.Dot(vector, vector))); !(length < 20) {
					t.Fatalf("%+v on %d bytes of edges: %v has length %v", s, len(edges), node, length)
				}
			}
		}
	}
}

func TestDefaultsStayStableWithSelfLoops(t *testing.T) {
	var tree, loners, sticky strings.Builder
	for node := range 200 {
		fmt.Fprintf(&tree, "%d,%d,1\n", node, node/2)
		fmt.Fprintf(&sticky, "%d,%[1]d,200\n%[1]d,%d,1\n", node, node*7%200)
		fmt.Fprintf(&loners, "%d,%d,1\n", node, max(node, node*7%150))
	}
	for _, edges := range []string{"0,0,1\n", tree.String(), loners.String(), sticky.String()} {
		result, _ := train(t, hetvec.Job{
			Graph: []string{table(t, "e.csv", "source,target,weight\n"+edges)}, Input: hetvec.Input{Directed: []string{"e"}}, Settings: hetvec.Settings{Dim: 32},
		})
		for node, vector := range result.All {
			if length := math.Sqrt(float64(kernel.Dot(vector, vector))); !(length < 20) {
				t.Fatalf("%v has length %v", node, length)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	graph := academic(t)
	for want, job := range map[string]hetvec.Job{
		"diverged":            {Settings: hetvec.Settings{Rate: 1e6}},
		"only 1.0 MiB":        {MemoryLimit: 1 << 20},
		"(author-venue)":      {Settings: hetvec.Settings{Metapaths: []string{"author-venue-author"}}},
		"--dim is -1":         {Settings: hetvec.Settings{Dim: -1}},
		"--length is 1":       {Settings: hetvec.Settings{Length: 1}},
		"no model":            {Settings: hetvec.Settings{Model: "word2vec"}},
		"--keep topic":        {Settings: hetvec.Settings{Keep: []string{"topic"}}},
		"takes no --metapath": {Settings: hetvec.Settings{Model: "deepwalk", Metapaths: []string{"author-paper-author"}}},
		"--init":              {Settings: hetvec.Settings{Init: t.TempDir()}},
	} {
		job.Graph, job.Out, job.Threads = graph, t.TempDir(), 1
		if _, err := hetvec.Train(t.Context(), job); !errors.Is(err, hetvec.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := hetvec.Open(job.Out); err == nil {
			t.Errorf("%q left a result", want)
		}
	}
}

func TestWarmStartKeepsOldVectorsAndPlacesNewOnes(t *testing.T) {
	// Two communities. The grown graph lists its edges in another order, so its rows differ.
	edges := func(authors int, order func(int) int) []string {
		var text strings.Builder
		for i := range authors {
			author := order(i)
			for k := range 3 {
				fmt.Fprintf(&text, "%d\t%d\n", author, (author*7+k*26)%100/2*2+author%2)
			}
		}
		return []string{table(t, "wrote.tsv", "author\tpaper\n"+text.String())}
	}
	old, dir := train(t, hetvec.Job{Graph: edges(200, func(i int) int { return i }), Settings: hetvec.Settings{Dim: 24, Window: 3, Walks: 10}})
	grown := edges(210, func(i int) int { return 209 - i })
	for _, job := range []hetvec.Job{
		{Settings: hetvec.Settings{Walks: 1}},
		{Settings: hetvec.Settings{Walks: 1}, Workers: 2, Servers: 2},
		{Settings: hetvec.Settings{Walks: 1, Rate: 1e-9}}, // the starting values alone
	} {
		job.Graph, job.Settings.Init = grown, dir
		warm, _ := train(t, job)
		if s := warm.Run().Settings; s.Dim != 24 || s.Window != 3 {
			t.Fatalf("settings were not inherited: %+v", s)
		}
		for author := range 210 {
			// Authors 100 apart wrote the same papers.
			was, _ := old.Vector("author", strconv.Itoa(author%200))
			is, _ := warm.Vector("author", strconv.Itoa(author))
			if c := cosine(was, is); author < 200 && c < 0.95 || c < 0.6 {
				t.Fatalf("%+v: author %d has cosine %.2f to its earlier place", job, author, c)
			}
		}
	}
	for want, job := range map[string]hetvec.Job{
		"--dim is 8": {Graph: grown, Settings: hetvec.Settings{Init: dir, Dim: 8}},
		"no node":    {Graph: []string{table(t, "other.tsv", "author\tpaper\nx1\ty1\n")}, Settings: hetvec.Settings{Init: dir}},
	} {
		job.Out = t.TempDir()
		if _, err := hetvec.Train(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func Example() {
	dir := must(os.MkdirTemp("", "hetvec-example"))
	defer os.RemoveAll(dir)
	edges, out := filepath.Join(dir, "wrote.csv"), filepath.Join(dir, "result")
	_ = os.WriteFile(edges, []byte("author,paper\na1,p1\na2,p1\na3,p2\na4,p2\n"), 0o644)

	ctx := context.Background()
	must(hetvec.Train(ctx, hetvec.Job{Graph: []string{edges}, Out: out, Threads: 1}))
	result := must(hetvec.Open(out))
	defer result.Close()
	fmt.Println(must(result.Similar(ctx, "author:a1", "", 1))[0].ID)
	// Output: a2
}
