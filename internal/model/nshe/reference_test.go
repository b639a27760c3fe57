package nshe

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/model"
)

// reference is the network written again from its equations, one node at a time and in
// float64, where finite differences are sharp enough to check small gradients.
type reference struct {
	*network
	parameters []float64
	inputs     [][]float64
}

func newReference(n *network, block *model.Block) *reference {
	r := &reference{network: n, parameters: widen(block.Dense[:n.parameters])}
	for node := range n.Nodes() {
		r.inputs = append(r.inputs, widen(block.Vectors[model.Embedding].Row(node)))
	}
	return r
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func atLength(x []float64, length float64) []float64 {
	y := make([]float64, len(x))
	addScaled(y, length/math.Sqrt(dot(x, x)), x)
	return y
}

func addScaled(dst []float64, scale float64, src []float64) {
	for i := range dst {
		dst[i] += scale * src[i]
	}
}

func relu(x []float64, floor float64) []float64 {
	for i := range x {
		x[i] = max(x[i], floor)
	}
	return x
}

func (r *reference) apply(l layer, x []float64) []float64 {
	y := make([]float64, l.outWidth())
	weights := r.parameters[l.offset:]
	for i, value := range x {
		if value != 0 { // most of x is padding
			addScaled(y, value, weights[i*len(y):])
		}
	}
	addScaled(y, 1, weights[len(x)*len(y):])
	return y
}

// embed returns an embedding for each of nodes that terms has neighbours for at every depth.
// terms lists what a node averages, as indices into nodes and their weights.
func (r *reference) embed(nodes []uint32, counts []uint32, terms func(i int) ([]uint32, []float64)) [][]float64 {
	var hidden [][]float64
	for _, node := range nodes {
		kind := r.TypeOf(node)
		features := make([]float32, r.Types[kind].FeatureWidth)
		r.features[kind].write(features, node)
		x := append(atLength(r.inputs[node], float64(r.length)), widen(features)...)
		hidden = append(hidden, relu(r.apply(r.projections[kind], x), encoderFloor))
	}
	for l, convolution := range r.convolutions {
		next := make([][]float64, counts[len(counts)-1-l])
		for i := range next {
			sum := make([]float64, r.width)
			sources, shares := terms(i)
			for e, source := range sources {
				addScaled(sum, shares[e], hidden[source])
			}
			if next[i] = r.apply(convolution, sum); l < len(r.convolutions)-1 {
				relu(next[i], encoderFloor)
			} else {
				next[i] = atLength(next[i], float64(r.length))
			}
		}
		hidden = next
	}
	return hidden
}

func (r *reference) loss(batch *model.Batch) (total float64) {
	var m minibatch
	m.view(batch)
	z := r.embed(batch.Nodes, m.reach, func(i int) ([]uint32, []float64) {
		return m.sources[m.bounds[i]:m.bounds[i+1]], widen(m.shares[m.bounds[i]:m.bounds[i+1]])
	})
	for i, weight := range widen(m.pairWeights) {
		cosine := dot(atLength(z[m.pairs[2*i]], 1), atLength(z[m.pairs[2*i+1]], 1))
		total += math.Abs(weight) * math.Log1p(math.Exp(-math.Copysign(1, weight)*cosine))
	}
	instances := records(r.network, &m)
	for _, instance := range instances {
		var contexts []float64
		for kind, member := range instance.members {
			if kind != instance.target {
				contexts = append(contexts, relu(r.apply(r.contexts[kind], z[member]), 0)...)
			}
		}
		head := r.classifiers[instance.target]
		term := func(place uint32, sign float64) float64 {
			logit := r.apply(head.output, relu(r.apply(head.hidden, slices.Concat(z[place], contexts)), 0))[0]
			return float64(r.schemaWeight) * math.Log1p(math.Exp(-sign*logit)) / float64(candidates*len(instances))
		}
		total += term(instance.members[instance.target], 1)
		for _, place := range instance.falseTargets {
			total += term(place, -1)
		}
	}
	return total
}

type record struct {
	target                int
	members, falseTargets []uint32
}

func records(n *network, m *minibatch) (all []record) {
	rest := m.instances
	for kind, count := range m.instanceCounts {
		for range count {
			falseTargets := slices.Clone(rest[len(n.Types):][:schemaNegatives])
			falseTargets = slices.DeleteFunc(falseTargets, func(place uint32) bool { return place == none })
			all = append(all, record{kind, rest[:len(n.Types)], falseTargets})
			rest = rest[len(n.Types)+schemaNegatives:]
		}
	}
	return all
}

// adjacency returns the graph as a dense symmetric matrix.
func adjacency(n *network) [][]float64 {
	a := make([][]float64, n.Nodes())
	for node := range a {
		a[node] = make([]float64, n.Nodes())
		kind := &n.Types[n.TypeOf(uint32(node))]
		row := (node - int(kind.First)) * len(kind.Links)
		for e := kind.Offsets[row]; e < kind.Offsets[row+len(kind.Links)]; e++ {
			weight := 1.0
			if kind.Weights != nil {
				weight = float64(kind.Weights[e])
			}
			a[node][kind.Neighbours[e]] += weight
		}
	}
	return a
}

// propagation returns D^-1/2 (A + I) D^-1/2, with each loop as heavy as the node's mean edge.
func propagation(n *network) [][]float64 {
	p, degrees := adjacency(n), make([]float64, n.Nodes())
	for i, row := range p {
		for _, weight := range row {
			degrees[i] += weight
		}
		loop := 1.0
		if degrees[i] > 0 {
			loop = degrees[i] / float64(n.degree(uint32(i)))
		}
		row[i] += loop
		degrees[i] += loop
	}
	for i, row := range p {
		for j := range row {
			row[j] /= math.Sqrt(degrees[i] * degrees[j])
		}
	}
	return p
}
