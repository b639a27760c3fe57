package kernel

import "math"

// portable defines what each assembly routine computes.
var portable = routines{
	"portable", dotGo, blendGo, peakGo, quantizeGo, dequantizeGo, blendQuantizedGo, func([]float32) {},
	func(p *panel) { panelGo(p, 4) }, func(p *panel) { panelGo(p, 1) },
	tileScoresGo, tileGradientsGo, tileUpdateGo,
	rectifyGo, gateGo, adamGo,
}

func dotGo(a, b []float32) (sum float32) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func blendGo(dst []float32, keep float32, src []float32, scale float32) {
	for i := range dst {
		dst[i] = keep*dst[i] + scale*src[i]
	}
}

// peakGo compares bits, under which a NaN is larger than any number.
func peakGo(src []float32) float32 {
	var peak uint32
	for _, v := range src {
		peak = max(peak, math.Float32bits(v)&^(1<<31))
	}
	return math.Float32frombits(peak)
}

func quantizeGo(dst []byte, src []float32, scale float32) {
	for i, v := range src {
		dst[i] = byte(int8(math.RoundToEven(float64(v * scale))))
	}
}

func dequantizeGo(dst []float32, src []byte, scale float32) {
	for i := range dst {
		dst[i] = scale * float32(int8(src[i]))
	}
}

func blendQuantizedGo(dst []float32, keep float32, src []byte, scale float32) {
	for i := range dst {
		dst[i] = keep*dst[i] + scale*float32(int8(src[i]))
	}
}

func panelGo(p *panel, rows int) {
	for i := range rows {
		for k := range p.depth {
			blendGo(p.c[i*p.cStride:][:p.cols], 1, p.b[k*p.bStride:][:p.cols], p.a[i*p.rowStep+k*p.depthStep])
		}
	}
}

func (t *tile) centre(i int) []float32 { return t.centreData[int(t.centres[i])*t.width:][:t.width] }
func (t *tile) target(j int) []float32 { return t.targetData[int(t.targets[j])*t.width:][:t.width] }

func tileScoresGo(t *tile) {
	x0, x1, x2, x3 := t.centre(0), t.centre(1), t.centre(2), t.centre(3)
	for j := range t.targets {
		var s0, s1, s2, s3 float32
		for k, y := range t.target(j) {
			s0, s1, s2, s3 = s0+x0[k]*y, s1+x1[k]*y, s2+x2[k]*y, s3+x3[k]*y
		}
		*(*[TileCentres]float32)(t.scores[j*TileCentres:]) = [TileCentres]float32{s0, s1, s2, s3}
	}
}

func tileGradientsGo(t *tile) float32 {
	var loss float64
	for i, score := range t.scores[:TileCentres*len(t.weights)] {
		weight, margin := t.weights[i/TileCentres][i%TileCentres], float64(score)
		if weight < 0 {
			margin = -margin
		}
		small := math.Exp(-math.Abs(margin))
		miss := 0.5 - math.Copysign(1/(1+small)-0.5, margin)
		loss += math.Abs(float64(weight)) * (max(-margin, 0) + math.Log(1+small))
		t.scores[i] = t.rate * weight * float32(miss)
	}
	return float32(loss)
}

// tileUpdateGo works a cache line at a time, so that the centres' old values and their
// changes need no memory beyond the stack.
func tileUpdateGo(t *tile) {
	for line := 0; line < t.width; line += Lanes {
		var x, change [TileCentres][Lanes]float32
		for i := range x {
			x[i] = [Lanes]float32(t.centre(i)[line:])
		}
		for j := range t.targets {
			row := (*[Lanes]float32)(t.target(j)[line:])
			g := t.scores[j*TileCentres:][:TileCentres]
			g0, g1, g2, g3 := g[0], g[1], g[2], g[3]
			for k, y := range row {
				change[0][k] += g0 * y
				change[1][k] += g1 * y
				change[2][k] += g2 * y
				change[3][k] += g3 * y
				row[k] = y + g0*x[0][k] + g1*x[1][k] + g2*x[2][k] + g3*x[3][k]
			}
		}
		for i := range change {
			blendGo(t.centre(i)[line:][:Lanes], 1, change[i][:], 1)
		}
	}
}
