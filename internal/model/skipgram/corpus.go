package skipgram

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/walk"
)

// corpus is the walks of a job, generated as they are needed.
type corpus struct {
	graph   *graph.Graph
	length  int
	seed    uint64
	passes  int
	walkers []*walk.Walker
	// names and starts describe each walker.
	names  []string
	starts []int
	filter func() walk.Filter
}

// newCorpus checks the walk settings, and fills in the metapaths and walks if they are unset.
func newCorpus(g *graph.Graph, s *config.Settings) (*corpus, error) {
	if s.Length < 2 {
		return nil, fault.BadInput("--length is %d, but a walk needs at least 2 nodes", s.Length)
	}
	c := &corpus{graph: g, length: s.Length, seed: s.Seed}
	kept, err := keptTypes(g, s.Keep)
	if err != nil {
		return nil, err
	}
	if err := c.addWalkers(s, kept); err != nil {
		return nil, err
	}
	c.starts = make([]int, len(c.walkers))
	for i, walker := range c.walkers {
		for node := range uint32(g.Nodes()) {
			if walker.Starts(node) {
				c.starts[i]++
			}
		}
	}
	if c.passTokens() == 0 {
		return nil, fault.BadInput("the graph has no edge to walk")
	}
	s.Walks = cmp.Or(s.Walks, s.DefaultPasses(defaultWalks(c.passTokens())))
	c.passes = s.Walks * s.Epochs
	subsample := s.Subsample
	c.filter = sync.OnceValue(func() walk.Filter { return c.newFilter(kept, subsample) })
	return c, nil
}

// defaultWalks gives a small graph more walks, as they cost little there.
func defaultWalks(passTokens float64) int {
	const smallJobTokens, least, most = 8e6, 10, 200
	return min(max(int(math.Ceil(smallJobTokens/passTokens)), least), most)
}

func (c *corpus) addWalkers(s *config.Settings, kept []bool) error {
	if s.Model == config.DeepWalk {
		if len(s.Metapaths) > 0 {
			return fault.BadInput("deepwalk ignores node types and takes no --metapath")
		}
		c.walkers, c.names = []*walk.Walker{walk.Unguided(c.graph, s.Length)}, []string{"any neighbour"}
		return nil
	}
	derived := len(s.Metapaths) == 0
	if derived {
		s.Metapaths = walk.Derive(c.graph)
	}
	var paths []walk.Metapath
	var texts []string
	for _, text := range s.Metapaths {
		path, err := walk.Parse(c.graph, text)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(path.Steps, func(step graph.Adjacency) bool { return kept[step.Links[step.Low].To] }) {
			paths, texts, c.names = append(paths, path), append(texts, text), append(c.names, "metapath "+text)
		} else if !derived {
			return fault.BadInput("metapath %q visits none of the types in --keep", text)
		}
	}
	s.Metapaths, c.walkers = texts, walk.Guided(c.graph, paths, s.Length)
	return nil
}

func keptTypes(g *graph.Graph, names []string) ([]bool, error) {
	kept := slices.Repeat([]bool{len(names) == 0}, len(g.Types))
	for _, name := range names {
		t := slices.IndexFunc(g.Types, func(t graph.Type) bool { return strings.EqualFold(t.Name, name) })
		if t < 0 {
			return nil, fault.BadInput("--keep %s: the graph has no such node type", name)
		}
		kept[t] = true
	}
	return kept, nil
}

// newFilter drops the types that are not kept, and thins frequent nodes by word2vec's rule.
func (c *corpus) newFilter(kept []bool, subsample float64) walk.Filter {
	if subsample == 0 && !slices.Contains(kept, false) {
		return nil
	}
	filter := walk.Filter(alloc.Slice[float32](c.graph.Nodes(), c.graph.Nodes()))
	for node := range filter {
		if kept[c.graph.TypeOf(uint32(node))] {
			filter[node] = 1
		}
	}
	if subsample == 0 {
		return filter
	}
	// This many tokens put a count at the threshold within a few percent.
	counts := c.census(filter, min(1000/subsample/c.passTokens(), c.censusPasses()), 1)
	var total float64
	for _, count := range counts {
		total += float64(count)
	}
	for node, count := range counts {
		if count > 0 {
			rarity := subsample * total / float64(count)
			filter[node] = float32(math.Sqrt(rarity) + rarity)
		}
	}
	return filter
}

func (c *corpus) work(node uint32) (tokens float32) {
	for _, walker := range c.walkers {
		if walker.Starts(node) {
			tokens += float32(c.length)
		}
	}
	return tokens
}

func (c *corpus) passTokens() (tokens float64) {
	for _, starts := range c.starts {
		tokens += float64(starts) * float64(c.length)
	}
	return tokens
}

func (c *corpus) sample(nodes []uint32, filter walk.Filter, batch *model.Batch) {
	for _, walker := range c.walkers {
		walker.Sample(nodes, filter, batch)
	}
}

func (c *corpus) describe() (notes []string) {
	for i, name := range c.names {
		notes = append(notes, fmt.Sprintf("%s: %s walks, %d from each of %s nodes",
			name, humanize.Comma(int64(c.starts[i])*int64(c.passes)), c.passes, humanize.Comma(int64(c.starts[i]))))
	}
	return notes
}
