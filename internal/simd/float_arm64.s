#include "textflag.h"
#include "neon_arm64.h"

// The float64 kernels.

TEXT ·dotNEON(SB), NOSPLIT, $0-32
	MOVD x+0(FP), R0
	MOVD y+8(FP), R1
	MOVD groups+16(FP), R2
	CLEAR_ROW(16)

group:
	VLD1.P 64(R0), ROW0
	VLD1.P 64(R1), ROW4
	ROW(FMLA_D, 0, 4, 16)
	SUBS   $1, R2
	BNE    group
	FADD_D(17, 16, 16)
	FADD_D(19, 18, 18)
	FADD_D(18, 16, 16)
	FADDP_D(16, 0)
	FMOVD  F0, ret+24(FP)
	RET

TEXT ·axpyNEON(SB), NOSPLIT, $0-32
	SPREAD(alpha+0(FP), V8)
	MOVD x+8(FP), R0
	MOVD y+16(FP), R1
	MOVD groups+24(FP), R2

group:
	VLD1.P 64(R0), ROW0
	VLD1   (R1), ROW4
	SCALED(FMLA_D, 8, 0, 4)
	VST1.P ROW4, 64(R1)
	SUBS   $1, R2
	BNE    group
	RET

TEXT ·rotateNEON(SB), NOSPLIT, $0-40
	SPREAD(c+0(FP), V8)
	SPREAD(s+8(FP), V9)
	MOVD x+16(FP), R0
	MOVD y+24(FP), R1
	MOVD groups+32(FP), R2

group:
	VLD1   (R0), ROW0
	VLD1   (R1), ROW4
	SCALED(FMUL_D, 8, 0, 16)
	SCALED(FMUL_D, 8, 4, 20)
	SCALED(FMLS_D, 9, 4, 16)
	SCALED(FMLA_D, 9, 0, 20)
	VST1.P ROW16, 64(R0)
	VST1.P ROW20, 64(R1)
	SUBS   $1, R2
	BNE    group
	RET

TEXT ·blendNEON(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	SPREAD(alpha+8(FP), V8)
	MOVD x+16(FP), R1
	SPREAD(beta+24(FP), V9)
	MOVD scale+32(FP), R2
	MOVD y+40(FP), R3
	MOVD rows+48(FP), R4

row:
	VLD1R.P 8(R2), [V10.D2]
	FMUL_D(9, 10, 10)
	VLD1.P  64(R1), ROW0
	VLD1.P  64(R3), ROW4
	SCALED(FMUL_D, 8, 0, 0)
	SCALED(FMLA_D, 10, 4, 0)
	VST1.P  ROW0, 64(R0)
	SUBS    $1, R4
	BNE     row
	RET

// A pass of the tile sums four rows of C, in V16 to V31.
#define ADD_PRODUCT(sums) VLD1R (R12), [V4.D2]; ADD R3<<3, R12; SCALED(FMLA_D, 4, 0, sums)
#define ADD_TO_C(sums)    VLD1 (R0), ROW0; SCALED(FMLA_D, 8, sums, 0); VST1 ROW0, (R0); ADD R1<<3, R0

TEXT ·tileNEON(SB), NOSPLIT, $0-80
	MOVD c+0(FP), R0
	MOVD cRow+8(FP), R1
	SPREAD(alpha+16(FP), V8)
	MOVD a+24(FP), R2
	MOVD aRow+32(FP), R3
	MOVD aStep+40(FP), R4
	MOVD bRow+56(FP), R5
	MOVD tiles+72(FP), R6
	LSL  $1, R6

pass:
	MOVD R2, R9
	MOVD b+48(FP), R10
	MOVD depth+64(FP), R11
	CLEAR_ROW(16); CLEAR_ROW(20); CLEAR_ROW(24); CLEAR_ROW(28)

step:
	VLD1 (R10), ROW0
	MOVD R9, R12
	ADD_PRODUCT(16); ADD_PRODUCT(20); ADD_PRODUCT(24); ADD_PRODUCT(28)
	ADD  R4<<3, R9
	ADD  R5<<3, R10
	SUBS $1, R11
	BNE  step
	ADD_TO_C(16); ADD_TO_C(20); ADD_TO_C(24); ADD_TO_C(28)
	ADD  R3<<5, R2
	SUBS $1, R6
	BNE  pass
	RET

TEXT ·stencilNEON(SB), NOSPLIT, $0-104
	MOVD start+0(FP), R2
	MOVD index+8(FP), R3
	MOVD ahead+16(FP), R4
	MOVD weight+24(FP), R5
	MOVD scale+32(FP), R11
	MOVD rows+40(FP), R7
	SPREAD(coefficients_0+48(FP), V9)
	SPREAD(coefficients_1+56(FP), V10)
	SPREAD(coefficients_2+64(FP), V11)
	MOVD operands_0_0+72(FP), R0  // Dst
	MOVD operands_0_1+80(FP), R1  // Own
	MOVD operands_0_2+88(FP), R12 // Other
	MOVD operands_0_3+96(FP), R6  // X
	MOVD (R2), R8           // the entry
	ADD  R8<<3, R5

row:
	MOVD.W 8(R2), R9 // the end of the row
	VLD1.P 64(R1), ROW4
	CLEAR_ROW(16)
	B      test

entry:
	MOVWU   (R4)(R8<<2), R10
	ADD     R10<<6, R6, R10
	PRFM    (R10), PLDL1KEEP
	MOVWU   (R3)(R8<<2), R10
	ADD     R10<<6, R6, R10
	VLD1    (R10), ROW0
	VLD1R.P 8(R5), [V8.D2]
	ROW(FSUB_D, 0, 4, 0)
	SCALED(FMLA_D, 8, 0, 16)
	ADD     $1, R8

test:
	CMP     R9, R8
	BLT     entry
	VLD1R.P 8(R11), [V8.D2]
	FMUL_D(11, 8, 8)
	VLD1.P  64(R12), ROW0
	SCALED(FMUL_D, 9, 4, 4)
	SCALED(FMLA_D, 10, 0, 4)
	SCALED(FMLA_D, 8, 16, 4)
	VST1.P  ROW4, 64(R0)
	SUBS    $1, R7
	BNE     row
	RET

// ROW_AT sets a register to the address of the row of x, in R0, whose number is stored at from.
#define ROW_AT(from, to) MOVWU from, to; ADD to<<6, R0, to

TEXT ·forwardNEON(SB), NOSPLIT, $0-48
	MOVD x+0(FP), R0
	MOVD order+8(FP), R1
	MOVD start+16(FP), R2
	MOVD index+24(FP), R3
	MOVD share+32(FP), R4
	MOVD last+40(FP), R5
	MOVD $0, R6           // the step
	MOVD (R2), R7         // the entry

step:
	ROW_AT((R1)(R6<<2), R9)
	VLD1 (R9), ROW4
	ADD  $1, R6
	MOVD (R2)(R6<<3), R8
	B    test

entry:
	ROW_AT((R3)(R7<<2), R10)
	SPREAD((R4)(R7<<3), V8)
	VLD1 (R10), ROW0
	SCALED(FMLA_D, 8, 4, 0)
	VST1 ROW0, (R10)
	ADD  $1, R7

test:
	CMP R8, R7
	BLT entry
	CMP R5, R6
	BLE step
	RET

TEXT ·backwardNEON(SB), NOSPLIT, $0-56
	MOVD x+0(FP), R0
	MOVD order+8(FP), R1
	MOVD start+16(FP), R2
	MOVD index+24(FP), R3
	MOVD share+32(FP), R4
	MOVD scale+40(FP), R5
	MOVD last+48(FP), R6  // the step
	ADD  $1, R6, R7
	MOVD (R2)(R7<<3), R7  // the entry

step:
	ROW_AT((R1)(R6<<2), R9)
	SPREAD((R5)(R6<<3), V8)
	VLD1 (R9), ROW4
	SCALED(FMUL_D, 8, 4, 4)
	MOVD (R2)(R6<<3), R8
	B    test

entry:
	SUB  $1, R7
	ROW_AT((R3)(R7<<2), R10)
	SPREAD((R4)(R7<<3), V8)
	VLD1 (R10), ROW0
	SCALED(FMLA_D, 8, 0, 4)

test:
	CMP  R8, R7
	BGT  entry
	VST1 ROW4, (R9)
	SUBS $1, R6
	BGE  step
	RET
