//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// ROW adds the next value of a, times the row of b in V24 to V27, to a row of the tile.
#define ROW(a, x, c0, c1, c2, c3) \
	VLD1R.P 4(a), [x.S4];        \
	VFMLA   V24.S4, x.S4, c0.S4; \
	VFMLA   V25.S4, x.S4, c1.S4; \
	VFMLA   V26.S4, x.S4, c2.S4; \
	VFMLA   V27.S4, x.S4, c3.S4

// func tile(t *tileArgs)
// The tile stays in V0 to V23, four registers to a row.
TEXT ·tile(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD tileArgs_bias(R0), R1
	VLD1 (R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1 (R1), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1 (R1), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1 (R1), [V12.S4, V13.S4, V14.S4, V15.S4]
	VLD1 (R1), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1 (R1), [V20.S4, V21.S4, V22.S4, V23.S4]

	// R8 to R13 walk along a's rows.
	MOVD (tileArgs_a+Matrix_Data)(R0), R8
	MOVD (tileArgs_a+Matrix_Stride)(R0), R2
	ADD  R2<<2, R8, R9
	ADD  R2<<2, R9, R10
	ADD  R2<<2, R10, R11
	ADD  R2<<2, R11, R12
	ADD  R2<<2, R12, R13

	MOVD (tileArgs_b+Matrix_Data)(R0), R1
	MOVD (tileArgs_b+Matrix_Stride)(R0), R2
	LSL  $2, R2
	MOVD tileArgs_depth(R0), R3
	MOVD tileArgs_next(R0), R4
	MOVD tileArgs_nextStep(R0), R5

step:
	VLD1.P (R1)(R2), [V24.S4, V25.S4, V26.S4, V27.S4]
	PRFM   (R4), PLDL2KEEP
	ROW(R8, V28, V0, V1, V2, V3)
	ROW(R9, V29, V4, V5, V6, V7)
	ROW(R10, V30, V8, V9, V10, V11)
	ROW(R11, V31, V12, V13, V14, V15)
	ROW(R12, V28, V16, V17, V18, V19)
	ROW(R13, V29, V20, V21, V22, V23)
	ADD    R5, R4
	SUBS   $1, R3
	BNE    step

	MOVD   (tileArgs_c+Matrix_Data)(R0), R1
	MOVD   (tileArgs_c+Matrix_Stride)(R0), R2
	LSL    $2, R2
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (R1)(R2)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], (R1)(R2)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], (R1)(R2)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], (R1)(R2)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R1)(R2)
	VST1   [V20.S4, V21.S4, V22.S4, V23.S4], (R1)
	RET
