package main

import (
	a "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const unroll = 4

// element addresses the current vector in a slice whose elements have the given size.
type element func(base reg.Register, size int) op.Mem

// eachVector runs body over the length of the named slice. Lane tells unrolled copies apart.
func (s isa) eachVector(slice string, body func(lane int, in element)) {
	index, length, lanes := counter(), word(a.Param(slice).Len()), s.bytes/4
	for _, copies := range []int{unroll, 1} {
		whileFits(index, length, copies*lanes, func() {
			for lane := range copies {
				body(lane, func(base reg.Register, size int) op.Mem { return at(base, index, uint8(size), lane*lanes*size) })
			}
		})
	}
}

func base(slice string) reg.Register { return word(a.Param(slice).Base()) }

// reduce keeps one partial result for each unrolled copy, to hide the latency of combining.
func (s isa) reduce(slice string, combine func(...op.Op), body func(partial reg.VecVirtual, in element)) {
	partials := s.zeros(1, unroll)[0]
	s.eachVector(slice, func(lane int, in element) { body(partials[lane], in) })
	s.returnFolded(combine, s.apply(combine, s.apply(combine, partials[0], partials[1]), s.apply(combine, partials[2], partials[3])))
}

func (s isa) dot() {
	s.function("dot", "func(a, b []float32) float32", func() {
		left, right := base("a"), base("b")
		s.reduce("a", a.VADDPS, func(sum reg.VecVirtual, in element) {
			a.VFMADD231PS(in(right, 4), s.load(in(left, 4)), sum)
		})
	})
}

func (s isa) peak() {
	s.function("peak", "func(src []float32) float32", func() {
		src, magnitude := base("src"), s.bits(1<<31-1)
		s.reduce("src", a.VPMAXUD, func(peak reg.VecVirtual, in element) {
			a.VPMAXUD(s.apply(a.VANDPS, in(src, 4), magnitude), peak, peak)
		})
	})
}

func (s isa) loadInt8(from op.Mem) reg.VecVirtual {
	v := s.vector()
	a.VPMOVSXBD(from, v)
	a.VCVTDQ2PS(v, v)
	return v
}

// scaleInto writes dst = scale*src, plus keep*dst if blending.
func (s isa) scaleInto(blending bool, read func(src reg.Register, in element) reg.VecVirtual) {
	dst, src, scale := base("dst"), base("src"), s.splat(a.Param("scale"))
	var keep reg.VecVirtual
	if blending {
		keep = s.splat(a.Param("keep"))
	}
	s.eachVector("dst", func(_ int, in element) {
		v := s.apply(a.VMULPS, scale, read(src, in))
		if blending {
			a.VFMADD231PS(in(dst, 4), keep, v)
		}
		a.VMOVUPS(v, in(dst, 4))
	})
}

func (s isa) readFloats(src reg.Register, in element) reg.VecVirtual { return s.load(in(src, 4)) }
func (s isa) readInt8s(src reg.Register, in element) reg.VecVirtual  { return s.loadInt8(in(src, 1)) }

func (s isa) blend() {
	s.function("blend", "func(dst []float32, keep float32, src []float32, scale float32)", func() {
		s.scaleInto(true, s.readFloats)
	})
}

func (s isa) dequantize() {
	s.function("dequantize", "func(dst []float32, src []byte, scale float32)", func() {
		s.scaleInto(false, s.readInt8s)
	})
}

func (s isa) blendQuantized() {
	s.function("blendQuantized", "func(dst []float32, keep float32, src []byte, scale float32)", func() {
		s.scaleInto(true, s.readInt8s)
	})
}

func (s isa) quantize() {
	s.function("quantize", "func(dst []byte, src []float32, scale float32)", func() {
		dst, src, scale := base("dst"), base("src"), s.splat(a.Param("scale"))
		s.eachVector("src", func(_ int, in element) {
			v := s.apply(a.VMULPS, in(src, 4), scale)
			a.VCVTPS2DQ(v, v)
			if s.wide() {
				a.VPMOVSDB(v, in(dst, 1))
				return
			}
			high := a.XMM()
			a.VEXTRACTI128(op.U8(1), v, high)
			a.VPACKSSDW(high, v.AsX(), high)
			a.VPACKSSWB(high, high, high)
			a.VMOVQ(high, in(dst, 1))
		})
	})
}

func prefetchLines() {
	a.TEXT("prefetchLines", a.NOSPLIT, "func(row []float32)")
	a.Pragma("noescape")
	row, end, offset := base("row"), floatBytes(a.Param("row").Len()), counter()
	repeat(offset, end, lineBytes, func() { a.PREFETCHT0(at(row, offset, 1, 0)) })
	a.RET()
}
