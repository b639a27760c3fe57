package main

import (
	"math"

	a "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat the constants of package kernel, which cannot be imported before it is generated.
const (
	centres      = 4
	centresAhead = 2 * centres
	targetsAhead = 56
)

// rowOffset is the byte offset of the row whose number is stored at id.
func rowOffset(id op.Mem, rowBytes reg.Register) reg.GPVirtual {
	offset := a.GP64()
	a.MOVL(id, offset.As32())
	a.IMULQ(rowBytes, offset)
	return offset
}

func rowAddress(data op.Op, id op.Mem, rowBytes reg.Register) reg.GPVirtual {
	address := rowOffset(id, rowBytes)
	a.ADDQ(data, address)
	return address
}

// tileScores takes as many targets at a time as fill one vector with scores.
func (s isa) tileScores() {
	s.function("tileScores", "func(t *tile)", func() {
		t := a.Dereference(a.Param("t"))
		field := func(name string) op.Mem { f, _ := t.Field(name).Base().Resolve(); return f.Addr }
		rowBytes, ids := floatBytes(t.Field("width")), copyOf(field("centres"))
		x := times(centres, func(i int) reg.GPVirtual {
			return rowAddress(field("centreData"), op.Mem{Base: ids, Disp: 4 * i}, rowBytes)
		})
		together, idOffset := s.bytes/4/centres, counter()
		repeat(idOffset, floatBytes(t.Field("targets").Len()), 4*together, func() {
			ids := copyOf(field("targets"))
			y := times(together, func(j int) reg.GPVirtual {
				return rowAddress(field("targetData"), at(ids, idOffset, 1, 4*j), rowBytes)
			})
			sums, column := s.zeros(together, centres), counter()
			repeat(column, rowBytes, lineBytes, func() {
				for offset := 0; offset < lineBytes; offset += s.bytes {
					xs := times(centres, func(i int) reg.VecVirtual { return s.load(at(x[i], column, 1, offset)) })
					for j := range y {
						value := s.load(at(y[j], column, 1, offset))
						for i := range xs {
							a.VFMADD231PS(xs[i], value, sums[j][i])
						}
					}
				}
			})
			a.VMOVUPS(s.sumEach(sums), at(copyOf(field("scores")), idOffset, centres, 0))
		})
	})
}

// sumEach returns a vector whose lanes are the totals of the vectors in sums, in order.
func (s isa) sumEach(sums [][]reg.VecVirtual) reg.VecVirtual {
	fold := func(shuffle func(...op.Op), even, odd op.U8, left, right reg.VecVirtual) reg.VecVirtual {
		evens := s.vector()
		shuffle(even, right, left, evens)
		shuffle(odd, right, left, left)
		a.VADDPS(evens, left, left)
		return left
	}
	totals := times(len(sums), func(j int) reg.VecVirtual {
		return fold(a.VSHUFPS, 0x88, 0xdd, fold(a.VSHUFPS, 0x88, 0xdd, sums[j][0], sums[j][1]), fold(a.VSHUFPS, 0x88, 0xdd, sums[j][2], sums[j][3]))
	})
	if !s.wide() {
		return fold(func(o ...op.Op) { a.VPERM2F128(o[0], o[1], o[2], o[3]) }, 0x20, 0x31, totals[0], totals[1])
	}
	return fold(a.VSHUFF32X4, 0x88, 0xdd, fold(a.VSHUFF32X4, 0x88, 0xdd, totals[0], totals[1]), fold(a.VSHUFF32X4, 0x88, 0xdd, totals[2], totals[3]))
}

// tileGradients needs no branch on a pair's label or margin: it moves sign bits instead.
func (s isa) tileGradients() {
	s.function("tileGradients", "func(t *tile) float32", func() {
		t := a.Dereference(a.Param("t"))
		scores, weights := word(t.Field("scores").Base()), word(t.Field("weights").Base())
		rate, sign, half, loss, offset := s.splat(t.Field("rate")), s.bits(1<<31), s.constant(0.5), s.zero(), counter()
		end := word(t.Field("weights").Len())
		a.IMUL3Q(op.U8(4*centres), end, end)
		repeat(offset, end, s.bytes, func() {
			weight := s.load(at(weights, offset, 1, 0))
			margin := s.apply(a.VXORPS, at(scores, offset, 1, 0), s.apply(a.VANDPS, sign, weight))
			size := s.apply(a.VANDNPS, margin, sign)
			small := s.expNegative(size)

			one := s.constant(1)
			lean := s.apply(a.VSUBPS, half, s.apply(a.VDIVPS, s.apply(a.VADDPS, one, small), one))
			miss := s.apply(a.VSUBPS, s.apply(a.VXORPS, lean, s.apply(a.VANDPS, sign, margin)), half)
			a.VMOVUPS(s.apply(a.VMULPS, miss, s.apply(a.VMULPS, rate, weight)), at(scores, offset, 1, 0))

			// ln(1+x) on [0, 1] to 1e-5: Abramowitz and Stegun 4.1.43.
			term := s.apply(a.VMULPS, small, s.polynomial(small, 0.99949556, -0.49190896, 0.28947478, -0.13606275, 0.03215845))
			a.VFMADD231PS(half, s.apply(a.VSUBPS, margin, size), term)
			a.VFMADD231PS(s.apply(a.VANDNPS, weight, sign), term, loss)
		})
		s.returnFolded(a.VADDPS, loss)
	})
}

// expNegative returns exp(-x) for x >= 0, never so small that it would be a slow denormal.
func (s isa) expNegative(x reg.VecVirtual) reg.VecVirtual {
	power := s.apply(a.VMAXPS, s.constant(-30), s.apply(a.VMULPS, s.constant(-math.Log2E), x))
	// Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
	rounder := s.constant(3 << 22)
	exponent := s.apply(a.VADDPS, rounder, power)
	fraction := s.apply(a.VSUBPS, s.apply(a.VSUBPS, rounder, exponent), power)
	const l = math.Ln2
	mantissa := s.polynomial(fraction, 1, l, l*l/2, l*l*l/6, l*l*l*l/24, l*l*l*l*l/120)
	return s.apply(a.VPADDD, s.apply(a.VPSLLD, op.U8(23), exponent), mantissa)
}

// polynomial takes its coefficients from the constant term up.
func (s isa) polynomial(x reg.VecVirtual, coefficients ...float32) reg.VecVirtual {
	value := s.constant(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		a.VFMADD213PS(s.constant(coefficients[i]), x, value)
	}
	return value
}

// prefetchToWrite emits PREFETCHW offset(AX), which Go's assembler lacks. A plain prefetch would
// leave the store to take the line from another core.
func prefetchToWrite(offset int) {
	a.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []op.Op{op.U32(0x480d0f | offset<<24)}, Inputs: []op.Op{reg.RAX}})
}

// keeper returns a function that leaves a value in its register, or moves it to the stack once
// room values are kept.
func (s isa) keeper(room, most int) func(value reg.VecVirtual) op.Op {
	if room >= most {
		return func(value reg.VecVirtual) op.Op { return value }
	}
	stack, kept := a.GP64(), 0
	a.LEAQ(a.AllocLocal((most-room+1)*s.bytes).Offset(s.bytes-1), stack)
	a.ANDQ(op.I8(-s.bytes), stack)
	return func(value reg.VecVirtual) op.Op {
		if kept++; kept <= room {
			return value
		}
		slot := op.Mem{Base: stack, Disp: (kept - room - 1) * s.bytes}
		a.VMOVUPS(value, slot)
		return slot
	}
}

// tileUpdate holds a few columns of the centres and of their changes while it passes over the
// targets, so that one load and one store of a target serve both products. A pass takes whole
// cache lines, even though AVX2 then has registers for only three of the centres' vectors.
// The prefetches for later tiles are spread through it, as a burst would stall.
func (s isa) tileUpdate() {
	s.function("tileUpdate", "func(t *tile)", func() {
		t := a.Dereference(a.Param("t"))
		rowBytes, idsEnd, column := floatBytes(t.Field("width")), floatBytes(t.Field("targets").Len()), counter()
		centreIDs, targetIDs, gradients := word(t.Field("centres").Base()), word(t.Field("targets").Base()), word(t.Field("scores").Base())

		pass := func(width int) {
			columns := func(name string) reg.Register {
				data := word(t.Field(name).Base())
				a.ADDQ(column, data)
				return data
			}
			centreData, targetData := columns("centreData"), columns("targetData")
			prefetch := func(data reg.Register, id op.Mem) {
				a.LEAQ(at(data, rowOffset(id, rowBytes), 1, 0), reg.RAX)
				for line := 0; line < width*s.bytes; line += lineBytes {
					prefetchToWrite(line)
				}
			}
			centre := func(i int) op.Mem { return op.Mem{Base: centreIDs, Disp: 4 * i} }
			// The changes, a target's gradients and one of its vectors need the other registers.
			keep := s.keeper(s.registers-centres*width-centres-1, centres*width)
			x := times(centres, func(i int) []op.Op {
				prefetch(centreData, centre(i+centresAhead))
				row := rowOffset(centre(i), rowBytes)
				return times(width, func(v int) op.Op { return keep(s.load(at(centreData, row, 1, v*s.bytes))) })
			})
			changes, idOffset := s.zeros(centres, width), counter()
			repeat(idOffset, idsEnd, 4, func() {
				prefetch(targetData, at(targetIDs, idOffset, 1, 4*targetsAhead))
				row := rowOffset(at(targetIDs, idOffset, 1, 0), rowBytes)
				g := times(centres, func(i int) reg.VecVirtual { return s.broadcast(at(gradients, idOffset, centres, 4*i)) })
				for v := range width {
					y := s.load(at(targetData, row, 1, v*s.bytes))
					for i := range g {
						a.VFMADD231PS(g[i], y, changes[i][v])
					}
					for i := range g {
						a.VFMADD231PS(x[i][v], g[i], y)
					}
					a.VMOVUPS(y, at(targetData, row, 1, v*s.bytes))
				}
			})
			for i := range changes {
				row := rowOffset(centre(i), rowBytes)
				for v, change := range changes[i] {
					addTo(at(centreData, row, 1, v*s.bytes), change)
				}
			}
		}

		for width := 2; width*s.bytes >= lineBytes; width-- {
			whileFits(column, rowBytes, width*s.bytes, func() { pass(width) })
		}
	})
}
