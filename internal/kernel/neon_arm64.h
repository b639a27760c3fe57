// NEON instructions that Go's assembler lacks. They take the numbers of vector registers, in
// Go's order: FSUB4(m, n, d) does Vd = Vn - Vm. A 4 in the name means four 32-bit lanes.

#define UNARY(opcode, n, d)     WORD $((opcode) | (n)<<5 | (d))
#define BINARY(opcode, m, n, d) UNARY((opcode) | (m)<<16, n, d)

#define FADD4(m, n, d)  BINARY(0x4e20d400, m, n, d)
#define FSUB4(m, n, d)  BINARY(0x4ea0d400, m, n, d)
#define FMUL4(m, n, d)  BINARY(0x6e20dc00, m, n, d)
#define FDIV4(m, n, d)  BINARY(0x6e20fc00, m, n, d)
#define FMAX4(m, n, d)  BINARY(0x4e20f400, m, n, d)
#define FADDP4(m, n, d) BINARY(0x6e20d400, m, n, d)
#define FCMGE4(m, n, d) BINARY(0x6e20e400, m, n, d)
#define BIC4(m, n, d)   BINARY(0x4e601c00, m, n, d)

#define FABS4(n, d)   UNARY(0x4ea0f800, n, d)
#define FSQRT4(n, d)  UNARY(0x6ea1f800, n, d)
#define FCVTNS4(n, d) UNARY(0x4e21a800, n, d)
#define SCVTF4(n, d)  UNARY(0x4e21d800, n, d)
#define UMAXV4(n, d)  UNARY(0x6eb0a800, n, d)

// These sign-extend the low half of a vector, or with a 2 the high half.
#define SXTL_BYTES(n, d)   UNARY(0x0f08a400, n, d)
#define SXTL2_BYTES(n, d)  UNARY(0x4f08a400, n, d)
#define SXTL_HALVES(n, d)  UNARY(0x0f10a400, n, d)
#define SXTL2_HALVES(n, d) UNARY(0x4f10a400, n, d)

// Vd += Vn * Vm.S[lane]. Go's VFMLA has no form that takes a lane.
#define FMLA4_LANE(m, lane, n, d) BINARY(0x4f801000 | ((lane)&1)<<21 | ((lane)>>1)<<11, m, n, d)

// The rest is shorthand.

#define ZERO(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

// MULADD_LINE adds a cache line, in V0 to V3, times factor to a, b, c and d.
#define MULADD_LINE(factor, a, b, c, d) \
	VFMLA factor.S4, V0.S4, a.S4; \
	VFMLA factor.S4, V1.S4, b.S4; \
	VFMLA factor.S4, V2.S4, c.S4; \
	VFMLA factor.S4, V3.S4, d.S4

// TOTALS puts the sum of each of four vectors in a lane of total. It overwrites a and c.
#define TOTALS(a, b, c, d, total) \
	FADDP4(b, a, a); \
	FADDP4(d, c, c); \
	FADDP4(c, a, total)

// SUM_LANES leaves the sum of a vector in its first lane.
#define SUM_LANES(v) \
	FADDP4(v, v, v); \
	FADDP4(v, v, v)
