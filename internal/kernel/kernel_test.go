package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type runner[T any] interface{ Run(string, func(T)) bool }

// eachKernel runs body on every implementation that this processor has.
func eachKernel[T runner[T]](t T, body func(T)) {
	defer func(was routines) { active = was }(active)
	for _, active = range append(accelerated(), portable) {
		t.Run(active.name, body)
	}
}

func randomFloats(r *rand.Rand, n int, scale float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64() * scale)
	}
	return values
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func checkClose(t *testing.T, what string, got []float32, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= tolerance*(1+math.Abs(want[i]))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// Whole buffers are compared, so that a write outside the slice shows.
func TestVectorOperations(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for n := range 150 {
			skip := 1 + n%5
			buffer, src := randomFloats(r, n+40, 1), randomFloats(r, n+1, 1)[1:]
			dst, want := buffer[skip:][:n], widen(buffer)
			var dot float64
			for i := range n {
				dot += float64(dst[i]) * float64(src[i])
				want[skip+i] = 0.5*want[skip+i] - 2*float64(src[i])
			}
			checkClose(t, "dot", []float32{Dot(dst, src)}, []float64{dot}, 1e-5)
			Blend(dst, 0.5, src, -2)
			checkClose(t, "blend", buffer, want, 1e-6)

			packed := slices.Repeat([]byte{99}, n+20)
			scale := Quantize(packed[:n], src)
			if slices.ContainsFunc(packed[n:], func(b byte) bool { return b != 99 }) {
				t.Fatalf("Quantize of %d values wrote past them", n)
			}
			for i := range n {
				want[skip+i] = 0.25*want[skip+i] + float64(scale)*float64(int8(packed[i]))
			}
			BlendQuantized(dst, 0.25, packed, scale)
			checkClose(t, "blend quantized", buffer, want, 1e-6)
			Dequantize(dst, packed, scale)
			copy(want[skip:], widen(src))
			checkClose(t, "round trip", buffer, want, float64(scale)*0.501+1e-6)
			Prefetch(dst)
		}
	})
}

func TestQuantizeReportsNonFiniteValuesAndKeepsZeros(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		for position := range 70 {
			for _, bad := range []float64{math.NaN(), -math.NaN(), math.Inf(-1)} {
				values := slices.Repeat([]float32{3}, 70)
				values[position] = float32(bad)
				if scale := Quantize(make([]byte, 70), values); scale <= math.MaxFloat32 {
					t.Fatalf("%v at %d gave the scale %v", bad, position, scale)
				}
			}
		}
		packed := slices.Repeat([]byte{1}, 40)
		if scale := Quantize(packed, make([]float32, 40)); scale != 0 || slices.Max(packed) != 0 {
			t.Fatalf("zeros became %v times %v", scale, packed)
		}
	})
}

func TestProductsMatchFloat64(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(2, 2))
		inset := func(rows, cols int) (view Matrix, whole []float32) {
			whole = randomFloats(r, (rows+2)*(cols+3), 1)
			return View(whole, rows+2, cols+3).RowRange(1, rows+1).ColRange(1, cols+1), whole
		}
		for range 60 {
			rows, depth, cols := r.IntN(11), r.IntN(300), r.IntN(320)
			a, _ := inset(rows, depth)
			b, _ := inset(depth, cols)
			c, whole := inset(rows, cols)
			want := widen(whole)
			for i := range rows {
				for j := range cols {
					for k := range depth {
						want[(i+1)*c.Stride+j+1] += 2 * float64(a.Row(i)[k]) * float64(b.Row(k)[j])
					}
				}
			}
			transposed := NewMatrix(depth, rows)
			Transpose(transposed, a)
			MulAdd(c, a, b)
			TransposeMulAdd(c, transposed, b)
			checkClose(t, fmt.Sprint(rows, depth, cols), whole, want, 2e-4)
		}
	})
}

func randomTiles(r *rand.Rand, tiles, targets int, pick func(n int) []int) *Tiles {
	q := &Tiles{}
	for range tiles {
		for _, row := range pick(TileCentres) {
			q.Centres = append(q.Centres, uint32(row))
		}
		for _, row := range pick(targets) {
			q.Targets = append(q.Targets, uint32(row))
			q.Weights = append(q.Weights, [TileCentres]float32(randomFloats(r, TileCentres, 1)))
		}
		q.Tiles = append(q.Tiles, Tile{uint32(targets), uint32(len(q.Weights) - targets)})
	}
	return q
}

func TestTileMatchesFloat64Gradient(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 3))
		const rows, rate = 50, 0.05
		for trial := range 60 {
			width, targets := Lanes*(1+trial%9), TileCentres*(1+trial%11)
			scale := []float64{0.01, 0.4, 3}[trial%3] // the largest saturates the sigmoid
			x, y := View(randomFloats(r, rows*width, scale), rows, width), View(randomFloats(r, rows*width, scale), rows, width)
			q := randomTiles(r, 1, targets, func(n int) []int { return r.Perm(rows)[:n] })
			q.Weights[r.IntN(targets)][1] = 0

			wantX, wantY, wantLoss := widen(x.Data), widen(y.Data), 0.0
			for pair := range TileCentres * targets {
				weight := float64(q.Weights[pair/TileCentres][pair%TileCentres])
				i, j := int(q.Centres[pair%TileCentres]), int(q.Targets[pair/TileCentres])
				var score float64
				for k := range width {
					score += float64(x.Row(i)[k]) * float64(y.Row(j)[k])
				}
				label, likelihood := 1.0, -math.Log1p(math.Exp(-score))
				if weight < 0 {
					label, likelihood = 0, -math.Log1p(math.Exp(score))
				}
				wantLoss -= math.Abs(weight) * likelihood
				step := rate * math.Abs(weight) * (label - 1/(1+math.Exp(-score)))
				for k := range width {
					wantX[i*width+k] += step * float64(y.Row(j)[k])
					wantY[j*width+k] += step * float64(x.Row(i)[k])
				}
			}
			checkClose(t, "loss", []float32{float32(q.Train(x, y, rate))}, []float64{wantLoss}, 1e-4)
			checkClose(t, "centres", x.Data, wantX, 1e-5)
			checkClose(t, "targets", y.Data, wantY, 1e-5)
		}
	})
}

func TestKernelsAgreeWhenRowsRepeat(t *testing.T) {
	train := func() ([]float32, float64) {
		r := rand.New(rand.NewPCG(4, 4))
		table := View(randomFloats(r, 6*48, 0.2), 6, 48)
		q := randomTiles(r, 40, 12, func(n int) (rows []int) {
			for range n {
				rows = append(rows, r.IntN(table.Rows))
			}
			return rows
		})
		return table.Data, q.Train(table, table, 0.02)
	}
	want, wantLoss := train()
	eachKernel(t, func(t *testing.T) {
		got, loss := train()
		checkClose(t, "table", got, widen(want), 1e-4)
		checkClose(t, "loss", []float32{float32(loss)}, []float64{wantLoss}, 1e-4)
	})
}

func TestTileLossShowsDivergence(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		table := NewMatrix(4, Lanes)
		table.Data[3] = float32(math.NaN())
		q := randomTiles(rand.New(rand.NewPCG(5, 5)), 1, 4, func(int) []int { return []int{0, 1, 2, 3} })
		if loss := q.Train(table, table, 0.1); !math.IsNaN(loss) {
			t.Fatalf("loss = %v", loss)
		}
	})
}

// BenchmarkTile uses a window of 7 and 10 negatives, on rows that stay in the cache.
func BenchmarkTile(b *testing.B) {
	eachKernel(b, func(b *testing.B) {
		r := rand.New(rand.NewPCG(6, 6))
		const rows, width, tiles, targets = 32, 128, 256, 28
		x, y := View(randomFloats(r, rows*width, 0.1), rows, width), View(randomFloats(r, rows*width, 0.1), rows, width)
		full := randomTiles(r, tiles, targets, func(n int) []int { return r.Perm(rows)[:n] })
		full.Centres, full.Targets = slices.Grow(full.Centres, centresAhead), slices.Grow(full.Targets, targetsAhead)
		for b.Loop() {
			q := *full
			q.Train(x, y, 1e-6)
		}
		tokens := float64(b.N*tiles*TileCentres) / b.Elapsed().Seconds()
		b.ReportMetric(tokens/1e6, "Mtokens/s")
		b.ReportMetric(tokens*targets*width*6/1e9, "GFLOP/s")
	})
}

// BenchmarkMulAdd stays in the cache, so it comes close to the processor's FMA peak.
func BenchmarkMulAdd(b *testing.B) {
	eachKernel(b, func(b *testing.B) {
		const rows, depth, cols = 32, 128, 48 * 4
		c, left, right := NewMatrix(rows, cols), NewMatrix(rows, depth), NewMatrix(depth, cols)
		for b.Loop() {
			MulAdd(c, left, right)
		}
		b.ReportMetric(float64(b.N)*2*rows*depth*cols/b.Elapsed().Seconds()/1e9, "GFLOP/s")
	})
}
