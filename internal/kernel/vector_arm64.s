//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// Each loop takes one cache line, of Lanes floats, at a time. R0 counts the floats left.
#define LINE_BYTES (4*const_Lanes)
#define NEXT_LINE(done) \
	SUBS $const_Lanes, R0; \
	BLT  done

#define LOAD_LINE(from) VLD1.P LINE_BYTES(from), [V0.S4, V1.S4, V2.S4, V3.S4]
#define STORE_LINE(to)  VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], LINE_BYTES(to)

// These apply an operation to the line in V0 to V3.
#define MAP_LINE(op)        op(0, 0); op(1, 1); op(2, 2); op(3, 3)
#define COMBINE_LINE(op, m) op(m, 0, 0); op(m, 1, 1); op(m, 2, 2); op(m, 3, 3)

// LOAD_QUANTIZED is LOAD_LINE for int8.
#define LOAD_QUANTIZED(from) \
	VLD1.P const_Lanes(from), [V0.B16]; \
	SXTL2_BYTES(0, 2); \
	SXTL_BYTES(0, 0); \
	SXTL2_HALVES(0, 1); \
	SXTL_HALVES(0, 0); \
	SXTL2_HALVES(2, 3); \
	SXTL_HALVES(2, 2); \
	MAP_LINE(SCVTF4)

// BLEND_INTO stores V30 times the line at to, plus V31 times the line in hand.
#define BLEND_INTO(to) \
	VLD1   (to), [V4.S4, V5.S4, V6.S4, V7.S4]; \
	FMUL4(30, 4, 4); \
	FMUL4(30, 5, 5); \
	FMUL4(30, 6, 6); \
	FMUL4(30, 7, 7); \
	MULADD_LINE(V31, V4, V5, V6, V7); \
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], LINE_BYTES(to)

// func prefetchLines(row []float32)
TEXT ·prefetchLines(SB), NOSPLIT, $0-24
	MOVD row_len+8(FP), R0
	MOVD row_base+0(FP), R1
	CBZ  R0, done

line:
	PRFM (R1), PLDL1KEEP
	ADD  $LINE_BYTES, R1
	SUBS $const_Lanes, R0
	BGT  line

done:
	RET

// func dotNEON(a []float32, b []float32) float32
TEXT ·dotNEON(SB), NOSPLIT, $0-52
	MOVD a_len+8(FP), R0
	MOVD a_base+0(FP), R1
	MOVD b_base+24(FP), R2
	ZERO(V8, V9, V10, V11)

line:
	NEXT_LINE(done)
	LOAD_LINE(R1)
	VLD1.P LINE_BYTES(R2), [V4.S4, V5.S4, V6.S4, V7.S4]
	VFMLA  V4.S4, V0.S4, V8.S4
	VFMLA  V5.S4, V1.S4, V9.S4
	VFMLA  V6.S4, V2.S4, V10.S4
	VFMLA  V7.S4, V3.S4, V11.S4
	B      line

done:
	TOTALS(8, 9, 10, 11, 0)
	SUM_LANES(0)
	FMOVS F0, ret+48(FP)
	RET

// func blendNEON(dst []float32, keep float32, src []float32, scale float32)
TEXT ·blendNEON(SB), NOSPLIT, $0-60
	MOVD  dst_len+8(FP), R0
	MOVD  dst_base+0(FP), R1
	MOVD  src_base+32(FP), R2
	FMOVS keep+24(FP), F30
	FMOVS scale+56(FP), F31
	VDUP  V30.S[0], V30.S4
	VDUP  V31.S[0], V31.S4

line:
	NEXT_LINE(done)
	LOAD_LINE(R2)
	BLEND_INTO(R1)
	B line

done:
	RET

// func peakNEON(src []float32) float32
TEXT ·peakNEON(SB), NOSPLIT, $0-28
	MOVD  src_len+8(FP), R0
	MOVD  src_base+0(FP), R1
	VMOVI $0, V4.B16

line:
	NEXT_LINE(done)
	LOAD_LINE(R1)
	MAP_LINE(FABS4)
	VUMAX V1.S4, V0.S4, V0.S4
	VUMAX V3.S4, V2.S4, V2.S4
	VUMAX V2.S4, V0.S4, V0.S4
	VUMAX V0.S4, V4.S4, V4.S4
	B     line

done:
	UMAXV4(4, 0)
	FMOVS F0, ret+24(FP)
	RET

// func quantizeNEON(dst []byte, src []float32, scale float32)
TEXT ·quantizeNEON(SB), NOSPLIT, $0-52
	MOVD  src_len+32(FP), R0
	MOVD  dst_base+0(FP), R1
	MOVD  src_base+24(FP), R2
	FMOVS scale+48(FP), F31
	VDUP  V31.S[0], V31.S4

line:
	NEXT_LINE(done)
	LOAD_LINE(R2)
	COMBINE_LINE(FMUL4, 31)
	MAP_LINE(FCVTNS4)
	VUZP1  V1.H8, V0.H8, V0.H8
	VUZP1  V3.H8, V2.H8, V2.H8
	VUZP1  V2.B16, V0.B16, V0.B16
	VST1.P [V0.B16], const_Lanes(R1)
	B      line

done:
	RET

// func dequantizeNEON(dst []float32, src []byte, scale float32)
TEXT ·dequantizeNEON(SB), NOSPLIT, $0-52
	MOVD  dst_len+8(FP), R0
	MOVD  dst_base+0(FP), R1
	MOVD  src_base+24(FP), R2
	FMOVS scale+48(FP), F31
	VDUP  V31.S[0], V31.S4

line:
	NEXT_LINE(done)
	LOAD_QUANTIZED(R2)
	COMBINE_LINE(FMUL4, 31)
	STORE_LINE(R1)
	B line

done:
	RET

// func blendQuantizedNEON(dst []float32, keep float32, src []byte, scale float32)
TEXT ·blendQuantizedNEON(SB), NOSPLIT, $0-60
	MOVD  dst_len+8(FP), R0
	MOVD  dst_base+0(FP), R1
	MOVD  src_base+32(FP), R2
	FMOVS keep+24(FP), F30
	FMOVS scale+56(FP), F31
	VDUP  V30.S[0], V30.S4
	VDUP  V31.S[0], V31.S4

line:
	NEXT_LINE(done)
	LOAD_QUANTIZED(R2)
	BLEND_INTO(R1)
	B line

done:
	RET

// func rectifyNEON(dst []float32, src []float32, floor float32)
TEXT ·rectifyNEON(SB), NOSPLIT, $0-52
	MOVD  dst_len+8(FP), R0
	MOVD  dst_base+0(FP), R1
	MOVD  src_base+24(FP), R2
	FMOVS floor+48(FP), F31
	VDUP  V31.S[0], V31.S4

line:
	NEXT_LINE(done)
	LOAD_LINE(R2)
	COMBINE_LINE(FMAX4, 31)
	STORE_LINE(R1)
	B line

done:
	RET

// GATE clears the lanes of value in which the floor, V31, is at least rectified.
#define GATE(rectified, value) \
	FCMGE4(rectified, 31, rectified); \
	BIC4(rectified, value, value)

// func gateNEON(dst []float32, src []float32, rectified []float32, floor float32)
TEXT ·gateNEON(SB), NOSPLIT, $0-76
	MOVD  dst_len+8(FP), R0
	MOVD  dst_base+0(FP), R1
	MOVD  src_base+24(FP), R2
	MOVD  rectified_base+48(FP), R3
	FMOVS floor+72(FP), F31
	VDUP  V31.S[0], V31.S4

line:
	NEXT_LINE(done)
	LOAD_LINE(R2)
	VLD1.P LINE_BYTES(R3), [V4.S4, V5.S4, V6.S4, V7.S4]
	GATE(4, 0)
	GATE(5, 1)
	GATE(6, 2)
	GATE(7, 3)
	STORE_LINE(R1)
	B line

done:
	RET

#define BROADCAST_STEP(field, v) \
	ADD   $field, R5, R6; \
	VLD1R (R6), [v.S4]

// func adamNEON(weights []float32, mean []float32, square []float32, gradient []float32, step *AdamStep)
TEXT ·adamNEON(SB), NOSPLIT, $0-104
	MOVD  weights_len+8(FP), R0
	MOVD  weights_base+0(FP), R1
	MOVD  mean_base+24(FP), R2
	MOVD  square_base+48(FP), R3
	MOVD  gradient_base+72(FP), R4
	MOVD  step+96(FP), R5
	BROADCAST_STEP(AdamStep_MeanDecay, V16)
	BROADCAST_STEP(AdamStep_SquareDecay, V17)
	BROADCAST_STEP(AdamStep_MeanScale, V18)
	BROADCAST_STEP(AdamStep_SquareScale, V19)
	BROADCAST_STEP(AdamStep_Rate, V20)
	BROADCAST_STEP(AdamStep_Epsilon, V21)
	MOVD  $·adamConstants(SB), R6
	VLD2R (R6), [V22.S4, V23.S4] // 1, negligible
	FSUB4(16, 22, 24)            // 1 - MeanDecay
	FSUB4(17, 22, 25)            // 1 - SquareDecay

	// The division and the root bound this loop, so it takes one vector at a time.
vector:
	SUBS   $4, R0
	BLT    done
	VLD1.P 16(R4), [V0.S4]

	VLD1   (R2), [V1.S4]
	FMUL4(16, 1, 1)
	VFMLA  V24.S4, V0.S4, V1.S4
	FADD4(23, 1, 1)
	FSUB4(23, 1, 1)
	VST1.P [V1.S4], 16(R2)

	VLD1   (R3), [V2.S4]
	FMAX4(23, 2, 2)
	FMUL4(17, 2, 2)
	FMUL4(25, 0, 3)
	VFMLA  V3.S4, V0.S4, V2.S4
	VST1.P [V2.S4], 16(R3)

	FMUL4(18, 1, 1) // the mean, unbiased
	FMUL4(19, 2, 2)
	FSQRT4(2, 2)
	FABS4(1, 3)
	FMAX4(3, 2, 2)  // the spread
	FADD4(21, 2, 2)
	FDIV4(2, 1, 1)
	VLD1   (R1), [V0.S4]
	VFMLS  V20.S4, V1.S4, V0.S4
	VST1.P [V0.S4], 16(R1)
	B      vector

done:
	RET
