package main

import (
	"fmt"

	a "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panel covers the columns with the widest block of sums that the registers hold, then
// with narrower ones.
func (s isa) panel(rows int) {
	s.function(fmt.Sprint("panel", rows), "func(p *panel)", func() {
		p := a.Dereference(a.Param("p"))
		column, end := counter(), floatBytes(p.Field("cols"))
		rowStep, depthStep, bStride := floatBytes(p.Field("rowStep")), floatBytes(p.Field("depthStep")), floatBytes(p.Field("bStride"))
		widths := []int{3, 2, 1}
		if s.wide() {
			widths[0] = 4
		}
		for _, width := range widths {
			whileFits(column, end, width*s.bytes, func() {
				sums := s.zeros(rows, width)
				upper, b := word(p.Field("a").Base()), word(p.Field("b").Base())
				lower := a.GP64()
				a.LEAQ(at(upper, rowStep, 2, 0), lower)
				a.ADDQ(column, b)
				factors := []op.Mem{{Base: upper}, at(upper, rowStep, 1, 0), {Base: lower}, at(lower, rowStep, 1, 0)}
				repeat(counter(), word(p.Field("depth")), 1, func() {
					values := times(width, func(v int) reg.VecVirtual { return s.load(op.Mem{Base: b, Disp: v * s.bytes}) })
					for i := range rows {
						factor := s.broadcast(factors[i])
						for v, value := range values {
							a.VFMADD231PS(value, factor, sums[i][v])
						}
					}
					a.ADDQ(depthStep, upper)
					a.ADDQ(depthStep, lower)
					a.ADDQ(bStride, b)
				})
				c, cStride := word(p.Field("c").Base()), floatBytes(p.Field("cStride"))
				for i := range rows {
					for v, sum := range sums[i] {
						addTo(at(c, column, 1, v*s.bytes), sum)
					}
					a.ADDQ(cStride, c)
				}
			})
		}
	})
}

func addTo(memory op.Mem, v reg.VecVirtual) {
	a.VADDPS(memory, v, v)
	a.VMOVUPS(v, memory)
}
