//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// A vector holds one value for each of the TileCentres. R0 is the tile.

// LENGTH is where a slice keeps its length.
#define LENGTH 8

// BEGIN_TILE puts the bytes of a row in R1, the two matrices in R2 and R3, and the centres' numbers in R4.
#define BEGIN_TILE \
	MOVD tile_width(R0), R1; \
	LSL  $2, R1; \
	MOVD tile_centreData(R0), R2; \
	MOVD tile_targetData(R0), R3; \
	MOVD tile_centres(R0), R4

// ROW finds the row of data whose number is ids[index].
#define ROW(data, ids, index, address) \
	MOVWU (4*(index))(ids), address; \
	MADD  R1, data, address, address

#define FOUR_ROWS(data, ids, a, b, c, d) \
	ROW(data, ids, 0, a); \
	ROW(data, ids, 1, b); \
	ROW(data, ids, 2, c); \
	ROW(data, ids, 3, d)

#define PREFETCH_ROW(data, ids, index) \
	ROW(data, ids, index, R15); \
	PRFM (R15), PLDL1KEEP

// SCORE adds the products of a target's columns with the centres', in V0 to V3, to its sums.
#define SCORE(target, s0, s1, s2, s3) \
	VLD1.P 16(target), [V4.S4]; \
	MULADD_LINE(V4, s0, s1, s2, s3)

// func tileScoresNEON(t *tile)
TEXT ·tileScoresNEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	BEGIN_TILE
	MOVD tile_targets(R0), R5
	MOVD (tile_targets+LENGTH)(R0), R6
	MOVD tile_scores(R0), R7

targets:
	FOUR_ROWS(R2, R4, R8, R9, R10, R11)
	FOUR_ROWS(R3, R5, R12, R13, R14, R15)
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)
	MOVD R1, R16

columns:
	VLD1.P 16(R8), [V0.S4]
	VLD1.P 16(R9), [V1.S4]
	VLD1.P 16(R10), [V2.S4]
	VLD1.P 16(R11), [V3.S4]
	SCORE(R12, V16, V17, V18, V19)
	SCORE(R13, V20, V21, V22, V23)
	SCORE(R14, V24, V25, V26, V27)
	SCORE(R15, V28, V29, V30, V31)
	SUBS   $16, R16
	BGT    columns

	TOTALS(16, 17, 18, 19, 0)
	TOTALS(20, 21, 22, 23, 1)
	TOTALS(24, 25, 26, 27, 2)
	TOTALS(28, 29, 30, 31, 3)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R7)
	ADD    $16, R5
	SUBS   $4, R6
	BGT    targets
	RET

// HORNER does next = coefficient + x*value.
#define HORNER(coefficient, x, value, next) \
	VMOV  coefficient.B16, next.B16; \
	VFMLA x.S4, value.S4, next.S4

// No branch depends on a pair's label or margin: sign bits are moved instead.
//
// func tileGradientsNEON(t *tile) float32
TEXT ·tileGradientsNEON(SB), NOSPLIT, $0-12
	MOVD    t+0(FP), R0
	MOVD    tile_scores(R0), R1
	MOVD    tile_weights(R0), R2
	MOVD    (tile_weights+LENGTH)(R0), R3
	MOVD    $·gradientConstants(SB), R4
	VLD4R.P 16(R4), [V16.S4, V17.S4, V18.S4, V19.S4] // 1/2, -log2(e), the least power, the rounder
	VLD4R.P 16(R4), [V20.S4, V21.S4, V22.S4, V23.S4] // the series of 2^x, from its term 1
	VLD2R.P 8(R4), [V24.S4, V25.S4]
	VLD4R.P 16(R4), [V26.S4, V27.S4, V28.S4, V29.S4] // that of ln(1+x) / x
	VLD1R   (R4), [V30.S4]
	MOVWU   tile_rate(R0), R4
	VDUP    R4, V13.S4
	MOVW    $(1<<31), R4
	VDUP    R4, V14.S4                               // the sign bit
	VMOVI   $0, V15.B16                              // the loss

target:
	VLD1.P 16(R2), [V0.S4]         // the weight
	VLD1   (R1), [V1.S4]
	VAND   V14.B16, V0.B16, V2.B16
	VEOR   V2.B16, V1.B16, V1.B16  // the margin
	FABS4(1, 2)                    // its size

	// V3 = exp(-size), as a whole power of 2 times 2 to the fraction that is left.
	FMUL4(17, 2, 3)
	FMAX4(18, 3, 3)
	FADD4(19, 3, 4)
	FSUB4(19, 4, 5)
	FSUB4(5, 3, 3)
	HORNER(V24, V3, V25, V5)
	HORNER(V23, V3, V5, V6)
	HORNER(V22, V3, V6, V5)
	HORNER(V21, V3, V5, V6)
	HORNER(V20, V3, V6, V5)
	VSHL $23, V4.S4, V4.S4
	VADD V4.S4, V5.S4, V3.S4

	// The gradient is rate * weight * (1/2 - copysign(1/(1+V3) - 1/2, margin)).
	FADD4(20, 3, 4)
	FDIV4(4, 20, 4)
	FSUB4(16, 4, 4)
	VAND   V14.B16, V1.B16, V5.B16
	VEOR   V5.B16, V4.B16, V4.B16
	FSUB4(4, 16, 4)
	FMUL4(13, 0, 5)
	FMUL4(5, 4, 4)
	VST1.P [V4.S4], 16(R1)

	// The loss is |weight| * (ln(1+V3) + (size - margin)/2).
	HORNER(V29, V3, V30, V5)
	HORNER(V28, V3, V5, V6)
	HORNER(V27, V3, V6, V5)
	HORNER(V26, V3, V5, V6)
	FMUL4(3, 6, 6)
	FSUB4(1, 2, 2)
	VFMLA V16.S4, V2.S4, V6.S4
	FABS4(0, 0)
	VFMLA V0.S4, V6.S4, V15.S4

	SUBS $1, R3
	BGT  target

	SUM_LANES(15)
	FMOVS F15, ret+8(FP)
	RET

// GATHER adds a target's columns, V0 and V1, times a gradient in V2, to a centre's change.
#define GATHER(centre, low, high) \
	FMLA4_LANE(2, centre, 0, low); \
	FMLA4_LANE(2, centre, 1, high)

// SCATTER adds a centre's columns, times its gradient, to the target's.
#define SCATTER(centre, low, high) \
	FMLA4_LANE(2, centre, low, 0); \
	FMLA4_LANE(2, centre, high, 1)

// APPLY reads the centre again, since it may also be a target or another centre.
#define APPLY(row, low, high) \
	VLD1   (row), [V0.S4, V1.S4]; \
	FADD4(low, 0, 0); \
	FADD4(high, 1, 1); \
	VST1.P [V0.S4, V1.S4], 32(row)

// Eight columns of the centres (V16 to V23) and of their changes (V24 to V31) stay in registers
// during a pass over the targets, so one load and one store of a target serve both products.
//
// func tileUpdateNEON(t *tile)
TEXT ·tileUpdateNEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	BEGIN_TILE
	FOUR_ROWS(R2, R4, R8, R9, R10, R11)
	MOVD R1, R16

columns:
	PREFETCH_ROW(R2, R4, const_centresAhead)
	PREFETCH_ROW(R2, R4, const_centresAhead+1)
	PREFETCH_ROW(R2, R4, const_centresAhead+2)
	PREFETCH_ROW(R2, R4, const_centresAhead+3)
	VLD1 (R8), [V16.S4, V17.S4]
	VLD1 (R9), [V18.S4, V19.S4]
	VLD1 (R10), [V20.S4, V21.S4]
	VLD1 (R11), [V22.S4, V23.S4]
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)
	MOVD tile_targets(R0), R5
	MOVD (tile_targets+LENGTH)(R0), R6
	MOVD tile_scores(R0), R7

target:
	PREFETCH_ROW(R3, R5, const_targetsAhead)
	ROW(R3, R5, 0, R12)
	VLD1   (R12), [V0.S4, V1.S4]
	VLD1.P 16(R7), [V2.S4]
	GATHER(0, 24, 25)
	GATHER(1, 26, 27)
	GATHER(2, 28, 29)
	GATHER(3, 30, 31)
	SCATTER(0, 16, 17)
	SCATTER(1, 18, 19)
	SCATTER(2, 20, 21)
	SCATTER(3, 22, 23)
	VST1   [V0.S4, V1.S4], (R12)
	ADD    $4, R5
	SUBS   $1, R6
	BGT    target

	APPLY(R8, 24, 25)
	APPLY(R9, 26, 27)
	APPLY(R10, 28, 29)
	APPLY(R11, 30, 31)
	ADD  $32, R2
	ADD  $32, R3
	SUBS $32, R16
	BGT  columns
	RET
