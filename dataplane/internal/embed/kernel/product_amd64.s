//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// ROW adds one value of a, times the row of b in Y12 and Y13, to a row of the tile.
#define ROW(a, x, lo, hi) \
	VBROADCASTSS (a)(CX*4), x; \
	VFMADD231PS  Y12, x, lo;   \
	VFMADD231PS  Y13, x, hi

#define START(lo, hi) \
	VMOVUPS (BX), lo; \
	VMOVUPS 32(BX), hi

#define STORE(lo, hi) \
	VMOVUPS lo, (DI);   \
	VMOVUPS hi, 32(DI); \
	LEAQ    (DI)(DX*4), DI

// func tileAVX2(t *tileArgs)
// The tile stays in Y0 to Y11, two registers to a row.
TEXT ·tileAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	MOVQ tileArgs_bias(AX), BX
	START(Y0, Y1)
	START(Y2, Y3)
	START(Y4, Y5)
	START(Y6, Y7)
	START(Y8, Y9)
	START(Y10, Y11)

	// R8 to R13 point past the ends of a's rows, and CX counts from -depth up to zero.
	MOVQ tileArgs_depth(AX), CX
	MOVQ (tileArgs_a+Matrix_Data)(AX), R8
	MOVQ (tileArgs_a+Matrix_Stride)(AX), DX
	LEAQ (R8)(CX*4), R8
	LEAQ (R8)(DX*4), R9
	LEAQ (R9)(DX*4), R10
	LEAQ (R10)(DX*4), R11
	LEAQ (R11)(DX*4), R12
	LEAQ (R12)(DX*4), R13
	NEGQ CX

	MOVQ (tileArgs_b+Matrix_Data)(AX), SI
	MOVQ (tileArgs_b+Matrix_Stride)(AX), DX
	SHLQ $2, DX
	MOVQ tileArgs_next(AX), DI
	MOVQ tileArgs_nextStep(AX), BX

	PCALIGN $64

step:
	VMOVUPS    (SI), Y12
	VMOVUPS    32(SI), Y13
	PREFETCHT1 (DI)
	ROW(R8, Y14, Y0, Y1)
	ROW(R9, Y15, Y2, Y3)
	ROW(R10, Y14, Y4, Y5)
	ROW(R11, Y15, Y6, Y7)
	ROW(R12, Y14, Y8, Y9)
	ROW(R13, Y15, Y10, Y11)
	ADDQ       DX, SI
	ADDQ       BX, DI
	INCQ       CX
	JNZ        step

	MOVQ (tileArgs_c+Matrix_Data)(AX), DI
	MOVQ (tileArgs_c+Matrix_Stride)(AX), DX
	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	STORE(Y8, Y9)
	STORE(Y10, Y11)
	VZEROUPPER
	RET
