package bine

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/partition"
)

func settings(t testing.TB, flags string) *config.Settings {
	t.Helper()
	s, set := new(config.Settings), pflag.NewFlagSet("", pflag.ContinueOnError)
	s.AddFlags(set)
	if err := errors.Join(set.Parse(strings.Fields("--model bine "+flags)), s.Normalize()); err != nil {
		t.Fatal(err)
	}
	return s
}

func newTable(t testing.TB, g *graph.Graph, flags string) (*model.Model, *model.Block) {
	t.Helper()
	m, err := New(g, settings(t, flags))
	if err != nil {
		t.Fatal(err)
	}
	block, err := model.NewBlock(m.Layout, g.Nodes())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(block.Free)
	for part := range model.Parts {
		for node := range g.Nodes() {
			m.Layout.InitRow(part, uint32(node), block.Vectors[part].Row(node))
		}
	}
	return m, block
}

func TestSettingsAreChecked(t *testing.T) {
	g := graphtest.Parse(t, chain)
	for _, flags := range []string{
		"--alpha -1", "--beta NaN", "--shrink Inf", "--gamma 0", "--objective best", "--stop 1", "--min-walks 33",
		"--negative-sampling uniform", "--metapath u-i-u", "--subsample 0.1", "--length 1",
	} {
		_, err := New(g, settings(t, flags))
		if flag := strings.Fields(flags)[0]; !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flags, err)
		}
	}
}

func TestDefaultsAreFilledOnceAndKeepAZero(t *testing.T) {
	s := settings(t, "--objective Paper --alpha 0.0")
	f, err := resolve(s, 5)
	if want := (factors{walks: [sides]float32{0, 0.01}, edges: 0.1}); err != nil || f != want {
		t.Errorf("got %+v, %v, want %+v", f, err, want)
	}
	filled := *s
	if again, _ := resolve(s, 5); again != f || !reflect.DeepEqual(*s, filled) {
		t.Errorf("a second call changed %+v to %+v", filled, *s)
	}
}

func TestScheduleFollowsTheMeanDegree(t *testing.T) {
	for degree, want := range map[float64][2]float64{1: {200, 0.15}, 8: {50, 0.15}, 80: {25, 0.03}, 1e6: {25, 0.001}} {
		if epochs, rate := defaultSchedule(config.RankingObjective, degree); float64(epochs) != want[0] || rate != want[1] {
			t.Errorf("degree %v: got %d epochs at %v, want %v", degree, epochs, rate, want)
		}
	}
}

func TestDefaultsFollowTheDensityAndGamma(t *testing.T) {
	for _, c := range []struct {
		flags        string
		degree, rate float64
		shrink       float32
	}{
		{"", 4, 0.15, 0.5}, {"", 15, 0.15, 0.75}, {"", 100, 0.024, 1}, {"--shrink 0.2", 100, 0.024, 0.2},
		{"--gamma 5", 4, 0.03, 0.5}, {"--objective paper --gamma 5", 100, 0.025, 0},
	} {
		s := settings(t, c.flags)
		if f, err := resolve(s, c.degree); err != nil || f.shrink != c.shrink || math.Abs(s.Rate-c.rate) > 1e-9 {
			t.Errorf("%+v: got a penalty of %v, a rate of %v and %v", c, f.shrink, s.Rate, err)
		}
	}
}

func TestWorkersAverageOnlyIfTheRateCanDouble(t *testing.T) {
	for flags, want := range map[string]bool{
		"": true, "--gamma 5": true, "--lr 0.2": false, "--negatives 20": false, "--alpha 1": false, "--objective paper": false,
	} {
		if m, _ := newTable(t, graphtest.Parse(t, chain), flags); m.Stages[0].Averaged != want {
			t.Errorf("%q: want averaging to be %v", flags, want)
		}
	}
}

func TestDampingWorkedOut(t *testing.T) {
	for _, c := range [][2][]float32{
		{{1, 16, 256}, {0.5, 1, 2}},
		{{1e-6, 16e-6, 256e-6}, {0.5, 1, 2}},
		{{1e-30, 1, 1e30}, {0.25, 1, 4}},
		{{7, 7}, {1, 1}},
	} {
		got := slices.Clone(c[0])
		if damp(got); !slices.EqualFunc(got, c[1], func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
			t.Errorf("%v became %v, want %v", c[0], got, c[1])
		}
	}
}

// sections is a batch taken apart.
type sections struct {
	walks                [sides][][]uint32
	walkNegatives        [sides][]uint32
	pairs, edgeNegatives []uint32
}

func takeApart(batch *model.Batch, negatives int) (s sections) {
	rows, shape := batch.Nodes, batch.Shape
	for side := range sides {
		begin := uint32(0)
		for _, end := range shape[1:][:shape[0]] {
			s.walks[side], begin = append(s.walks[side], rows[begin:end]), end
		}
		s.walkNegatives[side] = rows[begin:][:tiles(int(begin))*sharedNegatives(negatives)]
		rows, shape = rows[int(begin)+len(s.walkNegatives[side]):], shape[1+shape[0]:]
	}
	s.pairs, s.edgeNegatives = rows[:2*len(batch.Values)], rows[2*len(batch.Values):]
	return s
}

// market has users in ten groups, each with items of its own, and one item that a twentieth of them share.
func market(t testing.TB, userCount, edgesEach int) *graph.Graph {
	var b graph.Builder
	user, item := b.Type("user"), b.Type("item")
	relation, random := b.Relation("plays", user, item, false), rng.New(1)
	node := func(t, id int) uint32 { return b.Node(t, strconv.AppendInt(nil, int64(id), 10)) }
	for u := range userCount {
		for range edgesEach {
			i := u%10 + 10*int(float64(userCount/100+10)*math.Pow(float64(random.Float32()), 2))
			b.WeightedEdge(relation, node(user, u), node(item, i), 1/(random.Float32()+1e-6))
		}
		if random.Below(20) == 0 {
			b.Edge(relation, node(user, u), node(item, -1))
		}
	}
	g, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestAPassHasEachEdgeOnceAndWalksThatStayOnTheirSide(t *testing.T) {
	g := market(t, 4000, 8)
	m, _ := newTable(t, g, "--dim 4 --stop 0.25")
	plan, view := partition.NewPlan(m, 0), g.Types[users].All()
	var batch model.Batch
	var walks, tokens float64
	seen := map[[2]uint32]int{}
	for unit := range plan.Chunks() {
		plan.Sample(unit, &batch)
		s := takeApart(&batch, 4)
		for side := range sides {
			for _, node := range slices.Concat(append(s.walks[side], s.walkNegatives[side])...) {
				if g.TypeOf(node) != side {
					t.Fatalf("side %d mentions %s", side, graphtest.Name(g, node))
				}
			}
			for _, walk := range s.walks[side] {
				walks, tokens = walks+1, tokens+float64(len(walk))
				wantStepsShareANeighbour(t, g.Types[side].All(), walk)
			}
		}
		for pair := range slices.Chunk(s.pairs, 2) {
			if seen[[2]uint32(pair)]++; seen[[2]uint32(pair)] > 1 || !slices.Contains(view.Of(pair[0]), pair[1]) {
				t.Fatalf("%v is repeated, or is no edge", pair)
			}
		}
	}
	edges, work := float64(g.Relations[0].Edges), plan.Work/float64(plan.Stage.Passes)
	if float64(len(seen)) != edges || math.Abs((edges+tokens)/work-1) > 0.03 || work > 3.001*edges {
		t.Errorf("%d of %v edges and %v tokens, for work of %v", len(seen), edges, tokens, work)
	}
	// A walk that has taken its first step goes on for 1/stop nodes more.
	if mean := tokens / walks; math.Abs(mean-5) > 0.15 {
		t.Errorf("walks have %v nodes, want 5", mean)
	}
}

func wantStepsShareANeighbour(t *testing.T, view graph.Adjacency, walk []uint32) {
	t.Helper()
	for i, to := range walk[1:] {
		shared := func(via uint32) bool { _, found := slices.BinarySearch(view.Of(to), via); return found }
		if walk[i] == to || !slices.ContainsFunc(view.Of(walk[i]), shared) {
			t.Fatalf("step %d of %v is impossible", i, walk)
		}
	}
}

func TestOnlyTheChosenRelationIsMentioned(t *testing.T) {
	g := graphtest.Parse(t, "t:rock i:x\nu:c u:a\ni:new t:rock\nu:a i:x @plays>\nu:b i:x @plays>\nu:b i:y @plays>\nu:c i:y @buys")
	for _, flags := range []string{"", "--negative-sampling frequency", "--objective paper"} {
		m, _ := newTable(t, g, "--relation plays "+flags)
		plan := partition.NewPlan(m, 0)
		var batch model.Batch
		var names []string
		for unit := range plan.Units() {
			plan.Sample(unit, &batch)
			for _, node := range batch.Nodes {
				names = append(names, graphtest.Name(g, node))
			}
		}
		slices.Sort(names)
		if got := fmt.Sprint(slices.Compact(names)); got != "[i:x i:y u:a u:b]" {
			t.Errorf("%q mentions %s", flags, got)
		}
	}
}

// lossOf sums the objective over a batch one pair at a time.
func lossOf(c *corpus, block *model.Block, batch *model.Batch) (loss float64) {
	term := func(weight float32, centre uint32, part model.Part, target uint32) {
		score := kernel.Dot(block.Vectors[model.Embedding].Row(int(centre)), block.Vectors[part].Row(int(target)))
		loss += math.Abs(float64(weight)) * math.Log1p(math.Exp(-math.Copysign(1, float64(weight))*float64(score)))
	}
	negativesAt := func(all []uint32, position, negatives int) []uint32 {
		return all[position/kernel.TileCentres*sharedNegatives(negatives):][:sharedNegatives(negatives)]
	}
	s := takeApart(batch, c.walkNegatives)
	for side, factor := range c.factors.walks {
		position := 0
		for _, walk := range s.walks[side] {
			for i, centre := range walk {
				unlike := slices.DeleteFunc(slices.Clone(negativesAt(s.walkNegatives[side], position, c.walkNegatives)), func(node uint32) bool {
					return node == centre || c.buckets != nil && c.buckets[centre].shares(&c.buckets[node])
				})
				position++
				for _, context := range walk[max(0, i-c.window):min(len(walk), i+c.window+1)] {
					if context == centre {
						continue
					}
					term(factor, centre, model.Context, context)
					for _, negative := range unlike {
						term(-factor*float32(c.walkNegatives)/float32(len(unlike)), centre, model.Context, negative)
					}
				}
			}
		}
	}
	for i := range batch.Values {
		user, item := s.pairs[2*i], s.pairs[2*i+1]
		neighbours, weights := c.edgesOf(user)
		weight, negatives := c.edges*weights[slices.Index(neighbours, item)], negativesAt(s.edgeNegatives, i, c.edgeNegatives)
		term(weight, user, model.Embedding, item)
		for _, negative := range negatives {
			term(-weight*float32(c.edgeNegatives)/float32(len(negatives)), user, model.Embedding, negative)
		}
	}
	return loss
}

func TestTilesHoldTheObjective(t *testing.T) {
	g := market(t, 101, 3)
	for _, flags := range []string{"--window 2 --negatives 3", "--objective paper --gamma 0.001", "--negative-sampling frequency --gamma 2"} {
		flags += " --dim 5 --alpha 0.3 --beta 0.7"
		_, block := newTable(t, g, flags)
		random, s := rng.New(1), settings(t, flags)
		var nodes []uint32
		for node := range g.Nodes() {
			nodes = append(nodes, uint32(node))
			for i := range 10 {
				block.Vectors[i%2].Row(node)[i/2] = 2*random.Float32() - 1
			}
		}
		f, _ := resolve(s, 5)
		views, _ := chooseSides(g, "")
		c := newCorpus(newBipartite(g.Nodes(), views), s, f)
		var batch model.Batch
		c.sample(nodes, &batch)
		if got, want := newTrainer(c, block, 1).train(&batch, 0).Loss, lossOf(c, block, &batch); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("%s: the loss is %v, want %v", flags, got, want)
		}
	}
}

// The projection of this graph onto its users has over a billion edges.
func TestAHubCostsMemoryInProportionToItsEdges(t *testing.T) {
	const hubUsers = 50_000
	var edges strings.Builder
	for user := range hubUsers {
		fmt.Fprintf(&edges, "user:%d item:hub\n", user)
	}
	m, err := New(graphtest.Parse(t, edges.String()), settings(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	plan := partition.NewPlan(m, 0)
	runtime.ReadMemStats(&after)
	bytes, tokens := (after.TotalAlloc-before.TotalAlloc)/hubUsers, plan.Work/float64(plan.Stage.Passes)/hubUsers
	if bytes > 500 || tokens > 3 {
		t.Errorf("an edge costs %d bytes, and %v tokens a pass", bytes, tokens)
	}
}

// BenchmarkPass samples and trains one pass. The time for an edge should level off once the rows outgrow the cache.
func BenchmarkPass(b *testing.B) {
	for _, userCount := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(userCount, "_users"), func(b *testing.B) {
			g := market(b, userCount, 4)
			m, block := newTable(b, g, "")
			plan, train := partition.NewPlan(m, 0), m.Stages[0].Bind(block, nil, 1)[0]
			var batch model.Batch
			for b.Loop() {
				for unit := range plan.Chunks() {
					plan.Sample(unit, &batch)
					train(&batch, 0.05)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(g.Relations[0].Edges), "ns/edge")
		})
	}
}
