//go:build !purego

#include "textflag.h"

// Each routine follows its portable twin in rows.go, eight values at a time.

// SPLAT fills y, whose low half is x, with a constant.
#define SPLAT(value, x, y) \
	VMOVSS       value, x; \
	VBROADCASTSS x, y

// ACROSS leaves in every lane of Y0 the sum or maximum of all its lanes. It spoils Y1.
#define ACROSS(op) \
	VPERM2F128 $1, Y0, Y0, Y1; \
	op         Y1, Y0, Y0;     \
	VPERMILPS  $0x4e, Y0, Y1;  \
	op         Y1, Y0, Y0;     \
	VPERMILPS  $0xb1, Y0, Y1;  \
	op         Y1, Y0, Y0

// NEXT moves the index AX on, and repeats the loop until it reaches the length CX.
#define NEXT(loop) \
	ADDQ $8, AX; \
	CMPQ AX, CX; \
	JLT  loop

// func geluAVX2(x []float32)
TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ     x_base+0(FP), DI
	MOVQ     x_len+8(FP), CX
	TESTQ    CX, CX
	JZ       done
	VPCMPEQD Y4, Y4, Y4
	VPSRLD   $1, Y4, Y4 // all bits but the sign
	SPLAT($(8.0), X5, Y5)
	SPLAT($(0.5), X6, Y6)
	SPLAT($(0.0000053830), X7, Y7)
	SPLAT($(0.0000488906), X8, Y8)
	SPLAT($(0.0000380036), X9, Y9)
	SPLAT($(0.0032776263), X10, Y10)
	SPLAT($(0.0211410061), X11, Y11)
	SPLAT($(0.0498673470), X12, Y12)
	SPLAT($(1.0), X13, Y13)
	XORQ     AX, AX

loop:
	VMOVUPS     (DI)(AX*4), Y0
	VANDPS      Y4, Y0, Y1
	VADDPS      Y1, Y0, Y0 // v + |v|
	VMINPS      Y5, Y1, Y1 // a
	VMOVAPS     Y7, Y2
	VFMADD213PS Y8, Y1, Y2
	VFMADD213PS Y9, Y1, Y2
	VFMADD213PS Y10, Y1, Y2
	VFMADD213PS Y11, Y1, Y2
	VFMADD213PS Y12, Y1, Y2
	VFMADD213PS Y13, Y1, Y2 // p
	VMULPS      Y2, Y2, Y2
	VMULPS      Y2, Y2, Y2
	VMULPS      Y2, Y2, Y2
	VMULPS      Y2, Y2, Y2
	VDIVPS      Y2, Y1, Y1
	VSUBPS      Y1, Y0, Y0
	VMULPS      Y6, Y0, Y0
	VMOVUPS     Y0, (DI)(AX*4)
	NEXT(loop)
	VZEROUPPER

done:
	RET

// func softmaxAVX2(x []float32)
TEXT ·softmaxAVX2(SB), NOSPLIT, $0-24
	MOVQ    x_base+0(FP), DI
	MOVQ    x_len+8(FP), CX
	SPLAT($(-40.0), X5, Y5)
	SPLAT($(1.4426950409), X6, Y6) // log₂ e
	SPLAT($(0.6931471806), X7, Y7) // ln 2
	SPLAT($(0.0013888889), X8, Y8) // 1/6!, and so on down
	SPLAT($(0.0083333333), X9, Y9)
	SPLAT($(0.0416666667), X10, Y10)
	SPLAT($(0.1666666667), X11, Y11)
	SPLAT($(0.5), X12, Y12)
	SPLAT($(1.0), X13, Y13)
	VMOVUPS (DI), Y0
	XORQ    AX, AX

top:
	VMAXPS  (DI)(AX*4), Y0, Y0
	NEXT(top)
	ACROSS(VMAXPS)
	VMOVAPS Y0, Y4
	VXORPS  Y0, Y0, Y0
	XORQ    AX, AX

exp:
	VMOVUPS      (DI)(AX*4), Y1
	VSUBPS       Y4, Y1, Y1
	VMAXPS       Y5, Y1, Y1
	VMULPS       Y6, Y1, Y2
	VCVTPS2DQ    Y2, Y2     // n
	VCVTDQ2PS    Y2, Y3
	VFNMADD231PS Y7, Y3, Y1 // r
	VMOVAPS      Y8, Y3
	VFMADD213PS  Y9, Y1, Y3
	VFMADD213PS  Y10, Y1, Y3
	VFMADD213PS  Y11, Y1, Y3
	VFMADD213PS  Y12, Y1, Y3
	VFMADD213PS  Y13, Y1, Y3
	VFMADD213PS  Y13, Y1, Y3
	VPSLLD       $23, Y2, Y2
	VPADDD       Y2, Y3, Y3 // add n to the exponent
	VMOVUPS      Y3, (DI)(AX*4)
	VADDPS       Y3, Y0, Y0
	NEXT(exp)
	ACROSS(VADDPS)
	VDIVPS       Y0, Y13, Y0
	XORQ         AX, AX

scale:
	VMULPS  (DI)(AX*4), Y0, Y1
	VMOVUPS Y1, (DI)(AX*4)
	NEXT(scale)
	VZEROUPPER
	RET

// func addNormAVX2(x, delta, scale, shift []float32, epsilon float32)
TEXT ·addNormAVX2(SB), NOSPLIT, $0-100
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	MOVQ         delta_base+24(FP), SI
	MOVQ         scale_base+48(FP), R8
	MOVQ         shift_base+72(FP), R9
	VXORPS       Y0, Y0, Y0
	VCVTSI2SSQ   CX, X0, X4
	VBROADCASTSS X4, Y4 // the length
	XORQ         AX, AX

add:
	VMOVUPS (DI)(AX*4), Y1
	VADDPS  (SI)(AX*4), Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	VADDPS  Y1, Y0, Y0
	NEXT(add)
	ACROSS(VADDPS)
	VDIVPS  Y4, Y0, Y3 // the mean
	VXORPS  Y0, Y0, Y0
	XORQ    AX, AX

variance:
	VSUBPS       (DI)(AX*4), Y3, Y1
	VFMADD231PS  Y1, Y1, Y0
	NEXT(variance)
	ACROSS(VADDPS)
	VDIVPS       Y4, Y0, Y0
	VMOVSS       epsilon+96(FP), X1
	VBROADCASTSS X1, Y1
	VADDPS       Y1, Y0, Y0
	VSQRTPS      Y0, Y0
	SPLAT($(1.0), X1, Y1)
	VDIVPS       Y0, Y1, Y0
	XORQ         AX, AX

normalise:
	VMOVUPS     (DI)(AX*4), Y1
	VSUBPS      Y3, Y1, Y1
	VMULPS      Y0, Y1, Y1
	VMOVUPS     (R8)(AX*4), Y2
	VFMADD213PS (R9)(AX*4), Y2, Y1
	VMOVUPS     Y1, (DI)(AX*4)
	NEXT(normalise)
	VZEROUPPER
	RET
