package input

import (
	"cmp"

	"github.com/hetvec/hetvec/internal/graph"
)

const batchEdges = 8192

// batch carries edges of one kind from the goroutine that parses to the one that numbers ids.
type batch struct {
	kind    *Kind
	ends    [2]graph.Strings
	weights []float32
}

// addEdges reads the rest of a table into the graph.
func (l *loader) addEdges(t *edgeTable) error {
	const depth = 16
	full, spare, done := make(chan *batch, depth), make(chan *batch, depth+2), make(chan struct{})
	go func() {
		defer close(done)
		var numbers [2][]uint32
		for b := range full {
			l.addBatch(b, &numbers)
			select {
			case spare <- b:
			default:
			}
		}
	}()
	err := l.fillBatches(t, full, spare)
	close(full)
	<-done
	return cmp.Or(err, t.err)
}

func (l *loader) fillBatches(t *edgeTable, full, spare chan *batch) error {
	var open []*batch // one for each kind
	openNewKinds := func() {
		for _, kind := range t.kinds[len(open):] {
			open = append(open, &batch{kind: kind})
		}
	}
	for t.next() {
		e := &t.edge
		if e.index >= len(open) {
			openNewKinds()
		}
		b := open[e.index]
		b.ends[0].Append(e.From)
		b.ends[1].Append(e.To)
		if e.Weighted {
			b.weights = append(b.weights, e.Weight)
		}
		if b.ends[0].Len() < batchEdges && len(b.ends[0].Bytes)+len(b.ends[1].Bytes) < 64*batchEdges {
			continue
		}
		full <- b
		select {
		case b = <-spare:
		default:
			b = new(batch)
		}
		b.kind, open[e.index] = e.Kind, b
		if err := l.progress(t.Path, t.Line); err != nil {
			return err
		}
	}
	openNewKinds() // a table with no rows still declares its relation
	for _, b := range open {
		full <- b
	}
	return nil
}

// addBatch adds the edges to the graph, and empties the batch.
func (l *loader) addBatch(b *batch, numbers *[2][]uint32) {
	relation := l.relation(b.kind.Relation, b.kind.FromType, b.kind.ToType)
	for end, name := range [2]string{b.kind.FromType, b.kind.ToType} {
		ids := &b.ends[end]
		numbers[end] = l.Nodes(l.Type(name), *ids, numbers[end][:0])
		ids.Bytes, ids.Ends = ids.Bytes[:0], ids.Ends[:0]
	}
	for i, from := range numbers[0] {
		if b.kind.Weighted {
			l.WeightedEdge(relation, from, numbers[1][i], b.weights[i])
		} else {
			l.Edge(relation, from, numbers[1][i])
		}
	}
	b.weights = b.weights[:0]
}
