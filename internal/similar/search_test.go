package similar

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/rng"
)

func randomMatrix(seed uint64, rows, cols int) kernel.Matrix {
	m, random := kernel.NewMatrix(rows, cols), rng.New(seed)
	for i := range m.Data {
		m.Data[i] = random.Float32() - 0.5
	}
	return m
}

func firstRows(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func plainScore(a, b []float32, cosine bool) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	if cosine {
		return ab / math.Sqrt(aa*bb)
	}
	return ab
}

func TestSearchMatchesSortingEveryScore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	const untrained = 5
	for _, c := range []struct {
		queries, candidates, dim, top int
		cosine                        bool
	}{{1, 500, 7, 10, true}, {300, 101, 33, 3, false}, {17, 9, 16, 1000, true}, {3300, 20, 4, 1, false}} {
		queries := randomMatrix(1, c.queries, c.dim)
		search := Search{randomMatrix(2, c.candidates, c.dim), c.top, c.cosine, func(q, c int) bool { return (q+c)%4 == 0 }}
		clear(search.Candidates.Row(untrained))
		next := 0
		err := search.Run(t.Context(), queries, firstRows(c.queries), func(query int, hits []Hit) error {
			score := func(row int) float64 { return plainScore(queries.Row(query), search.Candidates.Row(row), c.cosine) }
			var want []float64
			for row := range c.candidates {
				if row != untrained && !search.Skip(query, row) {
					want = append(want, -score(row))
				}
			}
			slices.Sort(want)
			if query != next || len(hits) != min(c.top, len(want)) {
				t.Fatalf("%+v: query %d came at %d with %d hits", c, query, next, len(hits))
			}
			for rank, hit := range hits {
				if !(math.Abs(float64(hit.Score)+want[rank]) < 1e-5 && math.Abs(score(hit.Row)+want[rank]) < 1e-5) {
					t.Fatalf("%+v: query %d has %v at rank %d, want a score of %v", c, query, hit, rank, -want[rank])
				}
			}
			next++
			return nil
		})
		if err != nil || next != c.queries {
			t.Errorf("%+v: %d answers, %v", c, next, err)
		}
	}
}

func TestSearchBreaksTiesByRowAndStopsWhenCancelled(t *testing.T) {
	same := kernel.View(slices.Repeat([]float32{1}, 200), 200, 1)
	search := Search{Candidates: same, Top: 3}
	check := func(_ int, hits []Hit) error {
		if !slices.Equal(hits, []Hit{{0, 1}, {1, 1}, {2, 1}}) {
			t.Errorf("got %v", hits)
		}
		return nil
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := search.Run(ctx, same, []int{7}, check); err != nil {
		t.Error(err)
	}
	cancel()
	if err := search.Run(ctx, same, []int{7}, check); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func BenchmarkAllNeighbours(b *testing.B) {
	vectors := randomMatrix(1, 50_000, 128)
	search, rows := Search{Candidates: vectors, Top: 10, Cosine: true}, firstRows(2048)
	for b.Loop() {
		if err := search.Run(b.Context(), vectors, rows, func(int, []Hit) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows)*vectors.Rows), "ns/pair")
}
