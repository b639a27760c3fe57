//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// A cache line of each row of c stays in registers through the whole depth.
// R0 is the panel, R1 and R2 the line of c and of b, and R3 the columns left.
// R4 and R5 are depthStep and bStride, in bytes. R6 runs down b, and R7 counts the depth.
#define BEGIN_PANEL \
	MOVD panel_c(R0), R1; \
	MOVD panel_b(R0), R2; \
	MOVD panel_cols(R0), R3; \
	BYTES(panel_depthStep, R4); \
	BYTES(panel_bStride, R5)

#define BYTES(field, to) \
	MOVD field(R0), to; \
	LSL  $2, to

#define BEGIN_LINE \
	MOVD panel_a(R0), R8; \
	MOVD R2, R6; \
	MOVD panel_depth(R0), R7

#define LOAD_B VLD1.P (R6)(R5), [V0.S4, V1.S4, V2.S4, V3.S4]

// ADD_ROW adds the line of b, times the value at a, to a row's sums, and steps a on.
#define ADD_ROW(a, s0, s1, s2, s3) \
	VLD1R.P (a)(R4), [V4.S4]; \
	MULADD_LINE(V4, s0, s1, s2, s3)

#define END_LINE(line) \
	ADD  $(4*const_Lanes), R1; \
	ADD  $(4*const_Lanes), R2; \
	SUBS $const_Lanes, R3; \
	BGT  line

// func panel1NEON(p *panel)
TEXT ·panel1NEON(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	BEGIN_PANEL

line:
	BEGIN_LINE
	VLD1 (R1), [V16.S4, V17.S4, V18.S4, V19.S4]

step:
	LOAD_B
	ADD_ROW(R8, V16, V17, V18, V19)
	SUBS $1, R7
	BGT  step

	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R1)
	END_LINE(line)
	RET

// func panel4NEON(p *panel)
TEXT ·panel4NEON(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	BEGIN_PANEL
	BYTES(panel_rowStep, R12)
	BYTES(panel_cStride, R13)

line:
	BEGIN_LINE
	ADD    R12, R8, R9
	ADD    R12, R9, R10
	ADD    R12, R10, R11
	MOVD   R1, R14
	VLD1.P (R14)(R13), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1.P (R14)(R13), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD1.P (R14)(R13), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1   (R14), [V28.S4, V29.S4, V30.S4, V31.S4]

step:
	LOAD_B
	ADD_ROW(R8, V16, V17, V18, V19)
	ADD_ROW(R9, V20, V21, V22, V23)
	ADD_ROW(R10, V24, V25, V26, V27)
	ADD_ROW(R11, V28, V29, V30, V31)
	SUBS $1, R7
	BGT  step

	MOVD   R1, R14
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R14)(R13)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R14)(R13)
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R14)(R13)
	VST1   [V28.S4, V29.S4, V30.S4, V31.S4], (R14)
	END_LINE(line)
	RET
