package nshe

import "github.com/hetvec/hetvec/internal/model"

// schemaNegatives is how many false targets each instance gets.
const schemaNegatives = 4

// minibatch is the structure of one step. It names a node by its place in Batch.Nodes, where
// each is listed once: first those in the loss, then each further ring of their neighbours.
type minibatch struct {
	// reach[k] counts the nodes within k steps of those in the loss, for k below the layers.
	reach []uint32
	// Node i averages sources[bounds[i]:bounds[i+1]], weighted by shares.
	bounds, sources []uint32
	shares          []float32

	// pairs has two nodes for each of pairWeights, which is below zero for a negative.
	pairs       []uint32
	pairWeights []float32

	// instances has a record for each instance: its member of each type, then schemaNegatives
	// false targets, any of which may be none. They are in order of the target's type, and
	// instanceCounts has their number for each type.
	instances, instanceCounts []uint32
}

func (m *minibatch) indexLists() [6]*[]uint32 {
	return [...]*[]uint32{&m.reach, &m.bounds, &m.sources, &m.pairs, &m.instances, &m.instanceCounts}
}

// moveTo writes m to batch and empties m.
func (m *minibatch) moveTo(batch *model.Batch) {
	for _, list := range m.indexLists() {
		batch.Shape = append(append(batch.Shape, uint32(len(*list))), *list...)
		*list = (*list)[:0]
	}
	batch.Values = append(append(batch.Values, m.shares...), m.pairWeights...)
	m.shares, m.pairWeights = m.shares[:0], m.pairWeights[:0]
}

// view points m at what moveTo wrote.
func (m *minibatch) view(batch *model.Batch) {
	rest := batch.Shape
	for _, list := range m.indexLists() {
		*list, rest = rest[1:][:rest[0]], rest[1+rest[0]:]
	}
	m.shares, m.pairWeights = batch.Values[:len(m.sources)], batch.Values[len(m.sources):]
}
