package report

import (
	"context"
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/internal/similar"
)

const listedNeighbours = 10

// nodeMap is what the page's script reads.
type nodeMap struct {
	// Trained counts the nodes that Points were sampled from.
	Trained int     `json:"trained"`
	Points  []point `json:"points"`
}

type point struct {
	result.Node
	Labels []string `json:"labels,omitempty"`
	X      float32  `json:"x"`
	Y      float32  `json:"y"`
	// Near is the nearest points of the same type: each one's index, and its cosine in thousandths.
	Near [][2]int `json:"near"`
}

func newNodeMap(ctx context.Context, r *result.Result, options Options) (*nodeMap, error) {
	trained, _, err := r.TrainedRows(options.Types...)
	if err != nil {
		return nil, err
	}
	random := rng.New(options.Seed)
	rows := sampleEvenly(groupRows(r, trained, options.Labels), options.Sample, &random)
	m := &nodeMap{len(trained), make([]point, len(rows))}
	vectors := kernel.NewMatrix(len(rows), r.Vectors.Cols)
	for i, row := range rows {
		m.Points[i] = point{Node: r.Node(row), Labels: labelsOf(row, options.Labels), Near: [][2]int{}}
		copy(vectors.Row(i), r.Vectors.Row(row))
	}
	for _, t := range r.Types {
		low, high := spanOf(rows, t)
		if err := nearest(ctx, vectors.RowRange(low, high), listedNeighbours, func(i int, hit similar.Hit) {
			p := &m.Points[low+i]
			p.Near = append(p.Near, [2]int{low + hit.Row, int(math.Round(1000 * float64(hit.Score)))})
		}); err != nil {
			return nil, err
		}
	}
	var links []link
	if err := nearest(ctx, vectors, layoutNeighbours, func(i int, hit similar.Hit) {
		links = append(links, link{int32(i), int32(hit.Row)})
	}); err != nil {
		return nil, err
	}
	round := func(v float32) float32 { return float32(math.Round(float64(v)*1000) / 1000) }
	for i, at := range layOut(ctx, vectors, links, &random) {
		m.Points[i].X, m.Points[i].Y = round(at.x), round(at.y)
	}
	return m, ctx.Err()
}

// spanOf finds a type among ascending rows.
func spanOf(rows []int, t result.Type) (low, high int) {
	low, _ = slices.BinarySearch(rows, t.Low)
	high, _ = slices.BinarySearch(rows, t.High)
	return low, high
}

// groupRows splits rows by type, and each type into its labelled nodes and the others.
func groupRows(r *result.Result, rows []int, sets []*eval.Labelled) (groups [][]int) {
	isLabelled := make([]bool, r.Vectors.Rows)
	for _, set := range sets {
		for _, node := range set.Nodes {
			isLabelled[node.Row] = true
		}
	}
	for _, t := range r.Types {
		var labelled, others []int
		low, high := spanOf(rows, t)
		for _, row := range rows[low:high] {
			if isLabelled[row] {
				labelled = append(labelled, row)
			} else {
				others = append(others, row)
			}
		}
		groups = append(groups, labelled, others)
	}
	return groups
}

func labelsOf(row int, sets []*eval.Labelled) (names []string) {
	for _, set := range sets {
		if i, found := slices.BinarySearchFunc(set.Nodes, row, func(node eval.LabelledRow, row int) int { return node.Row - row }); found {
			for _, class := range set.Nodes[i].Classes {
				names = append(names, set.ClassNames[class])
			}
		}
	}
	return names
}

// nearest visits the top other rows by cosine for each row of vectors.
func nearest(ctx context.Context, vectors kernel.Matrix, top int, visit func(row int, hit similar.Hit)) error {
	rows := make([]int, vectors.Rows)
	for i := range rows {
		rows[i] = i
	}
	search := similar.Search{Candidates: vectors, Top: top, Cosine: true, Skip: func(a, b int) bool { return a == b }}
	return search.Run(ctx, vectors, rows, func(row int, hits []similar.Hit) error {
		for _, hit := range hits {
			visit(row, hit)
		}
		return nil
	})
}
