package nshe

import (
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
)

// minNoisePool is the fewest noise nodes of one type that a batch draws its negatives from.
const minNoisePool = 32

// maxPairWeight bounds the weight of a batch's edges, which is 1 on average. One edge far
// heavier than the rest would otherwise swamp Adam's moments whenever it is drawn.
const maxPairWeight = 4

// sampler is one thread's state for drawing minibatches.
type sampler struct {
	*network
	minibatch
	batch    *model.Batch
	instance *instance
	own      []uint32
	places   map[uint32]uint32
	// pools has noise nodes for each type. Sharing them spares each negative an encoding.
	pools [][]uint32
}

func newSampler(n *network) *sampler {
	return &sampler{network: n, instance: newInstance(n.topology), places: map[uint32]uint32{}, pools: make([][]uint32, len(n.Types))}
}

// sample draws an edge and an instance for each of nodes, with their negatives and neighbours.
func (s *sampler) sample(nodes []uint32, batch *model.Batch) {
	s.batch = batch
	clear(s.places)
	s.own = append(s.own[:0], nodes...)
	slices.Sort(s.own)
	s.fillPools(max(minNoisePool, len(nodes)/8))
	if s.pairwise {
		s.samplePairs()
	}
	if s.schemaWeight > 0 {
		s.sampleInstances()
	}
	s.sampleRings()
	s.moveTo(batch)
}

// place returns where node is in the batch, adding it if it is new.
func (s *sampler) place(node uint32) uint32 {
	place, found := s.places[node]
	if !found {
		place = uint32(len(s.batch.Nodes))
		s.places[node] = place
		s.batch.Nodes = append(s.batch.Nodes, node)
	}
	return place
}

func (s *sampler) fillPools(size int) {
	for kind, noise := range s.noise {
		s.pools[kind] = s.pools[kind][:0]
		for noise != nil && len(s.pools[kind]) < size {
			s.pools[kind] = append(s.pools[kind], s.Types[kind].First+noise.Pick(s.batch.Random.Uint64()))
		}
	}
}

func (s *sampler) noiseNode(kind int) uint32 {
	return s.pools[kind][s.batch.Random.Below(uint32(len(s.pools[kind])))]
}

// samplePairs weights its edges to estimate the mean over all edges. Both ends of an edge can
// draw it, and the end with fewer edges answers for most of it, so a hub's draw is no outlier.
func (s *sampler) samplePairs() {
	scale, total := float64(s.linked)/(float64(len(s.own))*s.edgeWeight), float32(0)
	for _, node := range s.own {
		edges := s.edges(node)
		pick := int(s.batch.Random.Below(uint32(len(edges.to))))
		partner := edges.to[pick]
		weight := float32(scale*float64(edges.weight(pick))) / (1/float32(len(edges.to)) + 1/float32(s.degree(partner)))
		total += weight
		ends := [2]uint32{node, partner}
		places := [2]uint32{s.place(node), s.place(partner)}
		s.addPair(places[0], places[1], weight)
		for range s.negatives {
			end := s.batch.Random.Below(2)
			if stranger := s.stranger(ends[end]); stranger != none {
				s.addPair(places[end], stranger, -weight/float32(s.negatives))
			}
		}
	}
	if total > maxPairWeight {
		kernel.Scale(s.pairWeights, maxPairWeight/total)
	}
}

func (s *sampler) addPair(a, b uint32, weight float32) {
	s.pairs, s.pairWeights = append(s.pairs, a, b), append(s.pairWeights, weight)
}

// stranger places a noise node of any type that is neither node nor its neighbour.
func (s *sampler) stranger(node uint32) uint32 {
	for range attempts {
		other := s.noiseNode(int(s.noiseType.Pick(s.batch.Random.Uint64())))
		if other != node && !s.adjacent(node, other) {
			return s.place(other)
		}
	}
	return none
}

func (s *sampler) sampleInstances() {
	s.instanceCounts = append(s.instanceCounts, make([]uint32, len(s.Types))...)
	for _, target := range s.own {
		if !s.instance.sample(target, &s.batch.Random) {
			continue
		}
		kind := s.TypeOf(target)
		s.instanceCounts[kind]++
		for _, member := range s.instance.members {
			s.instances = append(s.instances, s.place(member))
		}
		for range schemaNegatives {
			s.instances = append(s.instances, s.falseTarget(kind))
		}
	}
}

// falseTarget places a noise node of a type that would break the current instance.
func (s *sampler) falseTarget(kind int) uint32 {
	for range attempts {
		if node := s.noiseNode(kind); !s.instance.accepts(node) {
			return s.place(node)
		}
	}
	return none
}

// sampleRings adds one ring of neighbours for each convolution.
func (s *sampler) sampleRings() {
	s.bounds = append(s.bounds, 0)
	for range s.convolutions {
		s.reach = append(s.reach, uint32(len(s.batch.Nodes)))
		for place, end := len(s.bounds)-1, len(s.batch.Nodes); place < end; place++ {
			s.sampleNeighbours(uint32(place))
		}
	}
}

// sampleNeighbours takes evenly spaced neighbours from a random start. Each is equally likely,
// so that scaling up leaves the sum unbiased, and each relation gets its proportion.
func (s *sampler) sampleNeighbours(place uint32) {
	node := s.batch.Nodes[place]
	edges := s.edges(node)
	s.sources, s.shares = append(s.sources, place), append(s.shares, edges.loopShare())

	degree := uint64(len(edges.to))
	taken := min(degree, uint64(s.neighbourCap))
	start := uint64(s.batch.Random.Below(uint32(degree)))
	boost := float32(degree) / float32(taken)
	for k := range taken {
		i := int((start + k*degree) / taken)
		s.sources = append(s.sources, s.place(edges.to[i]))
		s.shares = append(s.shares, boost*s.share(node, edges, i))
	}
	s.bounds = append(s.bounds, uint32(len(s.sources)))
}
