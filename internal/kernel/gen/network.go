package main

import (
	a "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) rectify() {
	s.function("rectify", "func(dst, src []float32, floor float32)", func() {
		dst, src, floor := base("dst"), base("src"), s.splat(a.Param("floor"))
		s.eachVector("dst", func(_ int, in element) {
			a.VMOVUPS(s.apply(a.VMAXPS, in(src, 4), floor), in(dst, 4))
		})
	})
}

func (s isa) gate() {
	s.function("gate", "func(dst, src, rectified []float32, floor float32)", func() {
		const notLessOrEqual = op.U8(0x16)
		dst, src, rectified, floor := base("dst"), base("src"), base("rectified"), s.splat(a.Param("floor"))
		s.eachVector("dst", func(_ int, in element) {
			v := s.load(in(rectified, 4))
			if s.wide() {
				open := a.K()
				a.VCMPPS(notLessOrEqual, floor, v, open)
				a.VMOVUPS_Z(in(src, 4), open, v)
			} else {
				a.VCMPPS(notLessOrEqual, floor, v, v)
				a.VANDPS(in(src, 4), v, v)
			}
			a.VMOVUPS(v, in(dst, 4))
		})
	})
}

func (s isa) adam() {
	s.function("adam", "func(weights, mean, square, gradient []float32, step *AdamStep)", func() {
		weights, means, squares, gradient := base("weights"), base("mean"), base("square"), base("gradient")
		step := a.Dereference(a.Param("step"))
		field := func(name string) reg.VecVirtual { return s.splat(step.Field(name)) }
		meanDecay, squareDecay := field("MeanDecay"), field("SquareDecay")
		meanShare, squareShare := s.apply(a.VSUBPS, meanDecay, s.constant(1)), s.apply(a.VSUBPS, squareDecay, s.constant(1))
		meanScale, squareScale, rate, epsilon := field("MeanScale"), field("SquareScale"), field("Rate"), field("Epsilon")
		negligible, magnitude := s.constant(1e-25), s.bits(1<<31-1)
		s.eachVector("weights", func(_ int, in element) {
			g := s.load(in(gradient, 4))
			mean := s.apply(a.VMULPS, in(means, 4), meanDecay)
			a.VFMADD231PS(g, meanShare, mean)
			mean = s.apply(a.VSUBPS, negligible, s.apply(a.VADDPS, negligible, mean))
			a.VMOVUPS(mean, in(means, 4))

			square := s.apply(a.VMULPS, squareDecay, s.apply(a.VMAXPS, in(squares, 4), negligible))
			a.VFMADD231PS(g, s.apply(a.VMULPS, g, squareShare), square)
			a.VMOVUPS(square, in(squares, 4))

			m, spread := s.apply(a.VMULPS, meanScale, mean), s.apply(a.VMULPS, squareScale, square)
			a.VSQRTPS(spread, spread)
			spread = s.apply(a.VADDPS, epsilon, s.apply(a.VMAXPS, spread, s.apply(a.VANDPS, magnitude, m)))
			weight := s.load(in(weights, 4))
			a.VFNMADD231PS(rate, s.apply(a.VDIVPS, spread, m), weight)
			a.VMOVUPS(weight, in(weights, 4))
		})
	})
}
