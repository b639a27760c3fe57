// Package similar finds the nearest vectors to others, exactly.
package similar

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/parallel"
)

// Hit is a row of the candidates with its score.
type Hit struct {
	Row   int
	Score float32
}

// Search ranks candidates by their dot product with each query. A candidate of all zeros is
// untrained and is never a hit. Ties go to the lower row.
type Search struct {
	Candidates kernel.Matrix
	Top        int
	// Cosine divides each product by the lengths of its two vectors.
	Cosine bool
	// Skip, unless nil, excludes a row of the candidates for a row of the queries. It is called
	// concurrently, and only for candidates that score well enough to matter.
	Skip func(query, candidate int) bool
}

const (
	// A block of queries, one of candidates and their scores fit in the second-level cache.
	queryBlock, candidateBlock = 256, 48
	// hitsPerBlock shrinks the block of queries when Top is large, to bound memory.
	hitsPerBlock = 1 << 20
)

// Run calls emit for each of the given rows of queries, in order, with its best hits first.
func (s Search) Run(ctx context.Context, queries kernel.Matrix, rows []int, emit func(query int, hits []Hit) error) error {
	s.Top = max(1, min(s.Top, s.Candidates.Rows))
	threads := runtime.GOMAXPROCS(0)
	blocks := slices.Collect(slices.Chunk(rows, max(1, min(queryBlock, hitsPerBlock/s.Top))))
	for wave := range slices.Chunk(blocks, 4*threads) {
		// With fewer blocks than threads, the threads divide the candidates.
		parts := (threads + len(wave) - 1) / len(wave)
		found := make([][][]Hit, len(wave)*parts)
		err := parallel.For(ctx, len(found), func(job int) {
			low, high := parallel.Share(s.Candidates.Rows, parts, job%parts)
			found[job] = s.scan(ctx, queries, wave[job/parts], low, high)
		})
		if err != nil {
			return err
		}
		for b, block := range wave {
			for i, query := range block {
				hits := found[b*parts][i]
				for _, part := range found[b*parts+1:][:parts-1] {
					hits = best(append(hits, part[i]...), s.Top)
				}
				if err := emit(query, hits); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// scan returns the best hits among candidates [low, high) for each of the rows of queries.
func (s Search) scan(ctx context.Context, queries kernel.Matrix, rows []int, low, high int) [][]Hit {
	columns := s.asColumns(queries, rows)
	scores := kernel.NewMatrix(candidateBlock, columns.Cols)
	hits := make([][]Hit, len(rows))
	// A candidate must beat floors[i], which was the score of query i's last hit when its hits were last cut back.
	floors := slices.Repeat([]float32{float32(math.Inf(-1))}, len(rows))
	for first := low; first < high && ctx.Err() == nil; first += candidateBlock {
		block := s.Candidates.RowRange(first, min(first+candidateBlock, high))
		clear(scores.Data)
		kernel.MulAdd(scores.RowRange(0, block.Rows), block, columns)
		for c := range block.Rows {
			scale, row := s.scale(block.Row(c)), scores.Row(c)[:len(rows)]
			if scale == 0 {
				continue
			}
			kernel.Scale(row, scale)
			for i := nextAbove(row, floors, 0); i < len(row); i = nextAbove(row, floors, i+1) {
				if s.Skip != nil && s.Skip(rows[i], first+c) {
					continue
				}
				if hits[i] = append(hits[i], Hit{first + c, row[i]}); len(hits[i]) == 2*s.Top {
					hits[i] = best(hits[i], s.Top)
					floors[i] = hits[i][s.Top-1].Score
				}
			}
		}
	}
	for i := range hits {
		hits[i] = best(hits[i], s.Top)
	}
	return hits
}

func (s Search) asColumns(queries kernel.Matrix, rows []int) kernel.Matrix {
	gathered := kernel.NewMatrix(kernel.Pad(len(rows)), queries.Cols)
	for i, row := range rows {
		kernel.Axpy(gathered.Row(i), s.scale(queries.Row(row)), queries.Row(row))
	}
	columns := kernel.NewMatrix(gathered.Cols, gathered.Rows)
	kernel.Transpose(columns, gathered)
	return columns
}

// scale is what a vector's products are multiplied by, or 0 if it is untrained.
func (s Search) scale(vector []float32) float32 {
	switch squared := kernel.Dot(vector, vector); {
	case squared == 0:
		return 0
	case s.Cosine:
		return 1 / float32(math.Sqrt(float64(squared)))
	default:
		return 1
	}
}

// nextAbove returns the first i, from start on, with scores[i] > floors[i], or len(scores).
func nextAbove(scores, floors []float32, start int) int {
	// Nearly every score fails, and this loop rivals the matrix product unless it is unrolled.
	for ; start+8 <= len(scores); start += 8 {
		s, f := (*[8]float32)(scores[start:start+8]), (*[8]float32)(floors[start:start+8])
		if s[0] > f[0] || s[1] > f[1] || s[2] > f[2] || s[3] > f[3] || s[4] > f[4] || s[5] > f[5] || s[6] > f[6] || s[7] > f[7] {
			break
		}
	}
	for i := start; i < len(scores); i++ {
		if scores[i] > floors[i] {
			return i
		}
	}
	return len(scores)
}

func best(hits []Hit, top int) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Row-b.Row) })
	return hits[:min(top, len(hits))]
}
