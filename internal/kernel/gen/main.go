// Command gen writes the amd64 kernels. One description of each loop serves AVX2 and AVX-512.
package main

import (
	"fmt"
	"math"

	a "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const lineBytes = 64

// isa is an instruction set, with the bytes in a vector and the number of vector registers.
type isa struct {
	name             string
	bytes, registers int
}

func main() {
	a.Package("github.com/hetvec/hetvec/internal/kernel")
	a.ConstraintExpr("!purego")
	prefetchLines()
	for _, s := range []isa{{"AVX2", 32, 16}, {"AVX512", 64, 32}} {
		s.dot()
		s.blend()
		s.peak()
		s.quantize()
		s.dequantize()
		s.blendQuantized()
		s.panel(4)
		s.panel(1)
		s.tileScores()
		s.tileGradients()
		s.tileUpdate()
		s.rectify()
		s.gate()
		s.adam()
	}
	a.Generate()
}

func (s isa) wide() bool { return s.bytes == 64 }

// function wraps body in a prologue and an epilogue.
func (s isa) function(name, signature string, body func()) {
	a.TEXT(name+s.name, a.NOSPLIT, signature)
	a.Pragma("noescape")
	body()
	a.VZEROUPPER()
	a.RET()
}

func (s isa) vector() reg.VecVirtual {
	if s.wide() {
		return a.ZMM()
	}
	return a.YMM()
}

func (s isa) zero() reg.VecVirtual {
	v := s.vector()
	a.VXORPS(v, v, v)
	return v
}

func (s isa) load(from op.Op) reg.VecVirtual {
	v := s.vector()
	a.VMOVUPS(from, v)
	return v
}

func (s isa) broadcast(from op.Op) reg.VecVirtual {
	v := s.vector()
	a.VBROADCASTSS(from, v)
	return v
}

// apply emits a three-operand instruction into a new register. Go's assembler reverses the
// operands: apply(VSUBPS, y, x) is x - y.
func (s isa) apply(instruction func(...op.Op), second, first op.Op) reg.VecVirtual {
	v := s.vector()
	instruction(second, first, v)
	return v
}

// splat reads straight from memory. avo's Load would use SSE, which stalls amid AVX.
func (s isa) splat(argument gotypes.Component) reg.VecVirtual {
	scalar, err := argument.Resolve()
	if err != nil {
		panic(err)
	}
	return s.broadcast(scalar.Addr)
}

var constants = map[uint32]op.Mem{}

func (s isa) bits(value uint32) reg.VecVirtual {
	if _, ok := constants[value]; !ok {
		constants[value] = a.ConstData(fmt.Sprintf("bits%08x", value), op.U32(value))
	}
	return s.broadcast(constants[value])
}

func (s isa) constant(value float32) reg.VecVirtual { return s.bits(math.Float32bits(value)) }

// returnFolded combines all lanes of v and returns that.
func (s isa) returnFolded(combine func(...op.Op), v reg.VecVirtual) {
	other := s.vector()
	if s.wide() {
		a.VEXTRACTF64X4(op.U8(1), v, other.AsY())
		combine(other.AsY(), v.AsY(), v.AsY())
	}
	a.VEXTRACTF128(op.U8(1), v.AsY(), other.AsX())
	combine(other.AsX(), v.AsX(), v.AsX())
	for _, swap := range []op.U8{0x4e, 0xb1} {
		a.VSHUFPS(swap, v.AsX(), v.AsX(), other.AsX())
		combine(other.AsX(), v.AsX(), v.AsX())
	}
	result, _ := a.ReturnIndex(0).Resolve()
	a.VMOVSS(v.AsX(), result.Addr)
}

func word(argument gotypes.Component) reg.Register { return a.Load(argument, a.GP64()) }

// floatBytes loads a count of floats as bytes.
func floatBytes(argument gotypes.Component) reg.Register {
	r := word(argument)
	a.SHLQ(op.U8(2), r)
	return r
}

func copyOf(r op.Op) reg.GPVirtual {
	c := a.GP64()
	a.MOVQ(r, c)
	return c
}

func counter() reg.GPVirtual {
	c := a.GP64()
	a.XORL(c.As32(), c.As32())
	return c
}

func at(base, index reg.Register, scale uint8, offset int) op.Mem {
	return op.Mem{Base: base, Index: index, Scale: scale, Disp: offset}
}

var labels int

func newLabel() string {
	labels++
	return fmt.Sprintf("l%d", labels)
}

// repeat runs body at least once, adding step to index until it reaches end.
func repeat(index, end reg.Register, step int, body func()) {
	top := newLabel()
	a.Label(top)
	body()
	a.ADDQ(op.U32(step), index)
	a.CMPQ(index, end)
	a.JB(op.LabelRef(top))
}

// whileFits runs body, adding step to index, for as long as a whole step is left before end.
func whileFits(index, end reg.Register, step int, body func()) {
	top, done, next := newLabel(), newLabel(), a.GP64()
	a.Label(top)
	a.LEAQ(op.Mem{Base: index, Disp: step}, next)
	a.CMPQ(next, end)
	a.JA(op.LabelRef(done))
	body()
	a.ADDQ(op.U32(step), index)
	a.JMP(op.LabelRef(top))
	a.Label(done)
}

func times[T any](n int, build func(i int) T) []T {
	built := make([]T, n)
	for i := range built {
		built[i] = build(i)
	}
	return built
}

func (s isa) zeros(rows, cols int) [][]reg.VecVirtual {
	return times(rows, func(int) []reg.VecVirtual {
		return times(cols, func(int) reg.VecVirtual { return s.zero() })
	})
}
