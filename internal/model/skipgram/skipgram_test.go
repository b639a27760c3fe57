package skipgram

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
)

func randomBlock(t *testing.T, rows int) *model.Block {
	return initialBlock(t, model.Layout{Nodes: rows, Dim: 20, Init: [model.Parts]model.Init{{Low: -0.5, High: 0.5}, {Low: -0.5, High: 0.5}}})
}

func initialBlock(t *testing.T, layout model.Layout) *model.Block {
	block, err := model.NewBlock(layout, layout.Nodes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(block.Free)
	for part := range model.Parts {
		for row := range layout.Nodes {
			layout.InitRow(part, uint32(row), block.Vectors[part].Row(row))
		}
	}
	return block
}

// With one possible negative in each class, the expected loss of word2vec is known exactly.
func TestTilesSumToThePairwiseLoss(t *testing.T) {
	const rows = 30
	random := rng.New(1)
	block := randomBlock(t, rows)
	loss := func(centre, target uint32, sign float64) float64 {
		var score float64
		for k, x := range block.Vectors[model.Embedding].Row(int(centre)) {
			score += float64(x) * float64(block.Vectors[model.Context].Row(int(target))[k])
		}
		return math.Log1p(math.Exp(-sign * score))
	}
	for trial := range 200 {
		s := config.Settings{Window: 1 + trial%11, Negatives: 1 + trial%7}
		firsts, counts := [][]uint32{{0}, {0, 10, 20}}[trial%2], make([]uint32, rows)
		for _, first := range firsts {
			counts[first+3] = 1 + random.Below(100)
		}
		batch := model.Batch{Random: random}
		var want model.Stats
		for range 1 + random.Below(6) {
			walk := make([]uint32, 2+random.Below(uint32(3+trial%40)))
			for i := range walk {
				if walk[i] = random.Below(rows); trial%3 == 0 {
					walk[i] = walk[i]%10 + 10*uint32(i%2) // types repeat, as under a metapath
				}
			}
			batch.Nodes, batch.Shape = append(batch.Nodes, walk...), append(batch.Shape, uint32(len(walk)))
			for i, centre := range walk {
				for j, context := range walk {
					if distance := max(i-j, j-i); distance > 0 && distance <= s.Window {
						weight, negative := float64(s.Window-distance+1)/float64(s.Window), firsts[int(context)*len(firsts)/rows]+3
						want.Add(model.Stats{Terms: weight, Loss: weight * (loss(centre, context, 1) + float64(s.Negatives)*loss(centre, negative, -1))})
					}
				}
			}
		}
		trainer := newTrainer(block, newNoise(counts, firsts), &s)
		var got model.Stats
		w := trainer.window
		nearShare := float64(w.nearShare) / (1 << 32)
		for i, chosen := range []*band{w.near, w.far} {
			trainer.window.near, trainer.window.far = chosen, chosen
			stats, chance := trainer.train(&batch, 0), []float64{nearShare, 1 - nearShare}[i]
			got = model.Stats{Tokens: stats.Tokens, Loss: got.Loss + chance*stats.Loss, Terms: got.Terms + chance*stats.Terms}
		}
		if math.Abs(got.Loss/want.Loss-1) > 1e-4 || math.Abs(got.Terms/want.Terms-1) > 1e-5 || got.Tokens != int64(len(batch.Nodes)) {
			t.Fatalf("%+v, walks of %v: %+v, want %+v", s, batch.Shape, got, want)
		}
	}
}

func TestEveryTileIsNearByTheInnerShareOfTheWeight(t *testing.T) {
	// In sevenths, a tile's 4 innermost contexts weigh 76, and its 8 outermost 40.
	const batches = 20_000
	w, random := newWindow(7), rng.New(2)
	var near [20]float64
	for range batches {
		w.shuffle(&random)
		for tile := range near {
			if w.next(span{0, 80}) == w.near {
				near[tile]++
			}
		}
	}
	for tile, count := range near {
		if math.Abs(count/batches-76./(76+40)) > 0.012 {
			t.Errorf("tile %d was near in %v of %d batches", tile, count, batches)
		}
	}
	if len(w.near.weights) != 10 || len(w.far.weights) != 14 || len(w.next(span{0, 17}).weights) != 18 {
		t.Errorf("the bands are %+v, %+v and %+v", w.near, w.far, w.whole)
	}
}

func TestNegativesFollowCountToThreeQuarters(t *testing.T) {
	counts := []uint32{81, 0, 16, 1, 256, 16}
	for name, c := range map[string]struct {
		firsts []uint32
		want   []float64
	}{
		"all nodes": {[]uint32{0}, []float64{27. / 108, 0, 8. / 108, 1. / 108, 64. / 108, 8. / 108}},
		"by type":   {[]uint32{0, 4}, []float64{27. / 36, 0, 8. / 36, 1. / 36, 64. / 72, 8. / 72}},
	} {
		trainer := newTrainer(randomBlock(t, len(counts)), newNoise(counts, c.firsts), &config.Settings{Window: 7, Negatives: 5})
		trainer.drawNegatives(&model.Batch{Nodes: make([]uint32, 200_000)})
		seen, byClass := make([]float64, len(counts)), make([]float64, len(c.firsts))
		for _, row := range trainer.drawn {
			seen[row]++
			byClass[trainer.noise.classOf(row)]++
		}
		for row, want := range c.want {
			if got := seen[row] / byClass[trainer.noise.classOf(uint32(row))]; math.Abs(got-want) > 0.006 || want == 0 && got != 0 {
				t.Errorf("%s: row %d is %.4f of the negatives, want %.4f", name, row, got, want)
			}
		}
	}
}

func star(t *testing.T) *graph.Graph {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "author:%d paper:%d\npaper:%d venue:0\n", i, i, i)
	}
	return graphtest.Parse(t, text.String())
}

// tokensByType samples one pass.
func tokensByType(t *testing.T, g *graph.Graph, s config.Settings) map[string]float64 {
	t.Helper()
	if err := s.Normalize(); err != nil {
		t.Fatal(err)
	}
	m, err := New(g, &s)
	if err != nil {
		t.Fatal(err)
	}
	var batch model.Batch
	for node := range uint32(g.Nodes()) {
		m.Stages[0].Sample([]uint32{node}, 0, &batch)
	}
	tokens := map[string]float64{}
	for _, node := range batch.Nodes {
		tokens[g.Types[g.TypeOf(node)].Name]++
	}
	return tokens
}

func TestKeepDropsTypesFromWalks(t *testing.T) {
	got := tokensByType(t, star(t), config.Settings{Metapaths: []string{"author-paper-venue-paper-author"}, Keep: []string{"Author", "venue"}})
	if len(got) != 2 || got["author"] != 200*20 || got["venue"] != 200*20 {
		t.Fatal(got)
	}
}

func TestSubsamplingThinsOnlyFrequentNodes(t *testing.T) {
	got := tokensByType(t, star(t), config.Settings{Metapaths: []string{"author-paper-venue-paper-author"}, Subsample: 0.01})
	// The venue is a quarter of all tokens, so sqrt(0.04) + 0.04 of it stays.
	if math.Abs(got["venue"]/4000-0.24) > 0.02 || got["author"] != 4000 || got["paper"] != 8000 {
		t.Fatal(got)
	}
}

func TestSeveralMetapathsShareOneModel(t *testing.T) {
	g, s := star(t), config.Settings{Metapaths: []string{"author-paper-author", "venue-paper-venue"}, Walks: 3, Dim: 8}
	if got := tokensByType(t, g, s); got["author"] != 200*40 || got["paper"] != 201*40 || got["venue"] != 40 {
		t.Fatal(got)
	}
	m, _ := New(g, &s)
	want := []string{"metapath author-paper-author: 600 walks, 3 from each of 200 nodes", "metapath venue-paper-venue: 3 walks, 3 from each of 1 nodes"}
	if !slices.Equal(m.Notes, want) {
		t.Fatal(m.Notes)
	}
}

// With no other writer, training on copies of the hubs must equal training in place.
func TestHubCopiesChangeNothingForOneWriter(t *testing.T) {
	const rows = 3000
	counts, random := make([]uint32, rows), rng.New(3)
	batch := model.Batch{Shape: slices.Repeat([]uint32{50}, 400)}
	for range 50 * 400 {
		row := random.Below(1 + random.Below(1+random.Below(rows)))
		batch.Nodes = append(batch.Nodes, row)
		counts[row]++
	}
	var blocks [2]*model.Block
	for i := range blocks {
		blocks[i] = randomBlock(t, rows)
		train := newTrainers(blocks[i], newNoise(counts, []uint32{0}), &config.Settings{Window: 3, Negatives: 2}, 1+2*i)[2*i]
		for _, walks := range []int{400, 20} {
			train(&model.Batch{Nodes: batch.Nodes[:50*walks], Shape: batch.Shape[:walks]}, 0.01)
		}
	}
	if blocks[1].WithSpare(model.Context).Row(rows + 4*len(findHubs(counts, 50*400)))[0] == 0 {
		t.Fatal("no hub was copied")
	}
	for part := range model.Parts {
		for i, want := range blocks[0].Vectors[part].Data {
			if got := blocks[1].Vectors[part].Data[i]; math.Abs(float64(got-want)) > 1e-4 {
				t.Fatalf("part %d, value %d: %v, want %v", part, i, got, want)
			}
		}
	}
}
