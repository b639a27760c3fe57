package graph

// Adjacency is a view of one type's neighbours by the links Links[Low:High].
type Adjacency struct {
	*Type
	Low, High int
}

// All views the neighbours by every relation.
func (t *Type) All() Adjacency {
	return t.where(func(l Link) bool { return !l.Backward })
}

// BothWays is All together with the steps against directed relations.
func (t *Type) BothWays() Adjacency { return Adjacency{t, 0, len(t.Links)} }

// Toward views the neighbours of type to, by any relation.
func (t *Type) Toward(to int) Adjacency {
	return t.where(func(l Link) bool { return !l.Backward && l.To == to })
}

// Along views the neighbours by one relation, or against it if it is directed.
func (t *Type) Along(relation int, backward bool) Adjacency {
	return t.where(func(l Link) bool { return l.Backward == backward && l.Relation == relation })
}

func (t *Type) where(match func(Link) bool) Adjacency {
	low := 0
	for low < len(t.Links) && !match(t.Links[low]) {
		low++
	}
	high := low
	for high < len(t.Links) && match(t.Links[high]) {
		high++
	}
	return Adjacency{t, low, high}
}

// Exists reports whether any relation matched the view.
func (a Adjacency) Exists() bool { return a.Low < a.High }

// Span locates node's neighbours in Neighbours and Weights.
func (a Adjacency) Span(node uint32) (begin, end uint32) {
	row := int(node-a.First) * len(a.Links)
	return a.Offsets[row+a.Low], a.Offsets[row+a.High]
}

// Of returns node's neighbours.
func (a Adjacency) Of(node uint32) []uint32 {
	begin, end := a.Span(node)
	return a.Neighbours[begin:end]
}

// Degree counts node's neighbours.
func (a Adjacency) Degree(node uint32) int {
	begin, end := a.Span(node)
	return int(end - begin)
}

// Movers counts the nodes that have a neighbour.
func (a Adjacency) Movers() (count int) {
	for node := a.First; node < a.First+a.Count; node++ {
		count += min(a.Degree(node), 1)
	}
	return count
}
