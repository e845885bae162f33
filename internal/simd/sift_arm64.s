#include "textflag.h"
#include "neon_arm64.h"

DATA laneBits<>+0(SB)/8, $0x0000000200000001
DATA laneBits<>+8(SB)/8, $0x0000000800000004
GLOBL laneBits<>(SB), RODATA|NOPTR, $16

// Sift takes two rows at a time. A word of each is in V0 and V1, and their products with the 32
// lanes build up in V16 to V23 and V24 to V31. R12 runs through the packed block.

#define CLEAR_PRODUCTS(j) CLEAR(16+j); CLEAR(24+j)

#define BYTES_4(j, v) SDOT_I(0, 0, v, 16+j); SDOT_I(0, 1, v, 24+j)
#define BYTES_16(j) \
	VLD1.P 64(R12), [V2.B16, V3.B16, V4.B16, V5.B16]; \
	BYTES_4(j, 2); BYTES_4(j+1, 3); BYTES_4(j+2, 4); BYTES_4(j+3, 5)
#define MULTIPLY_BYTES BYTES_16(0); BYTES_16(4)

#define SHORTS_HALF(i, j) \
	SMLAL_I(i, 0, 2+i, 16+j); SMLAL2_I(i, 0, 2+i, 17+j); \
	SMLAL_I(i, 1, 2+i, 24+j); SMLAL2_I(i, 1, 2+i, 25+j)
#define SHORTS_8(j) VLD2.P 32(R12), [V2.H8, V3.H8]; SHORTS_HALF(0, j); SHORTS_HALF(1, j)
#define MULTIPLY_SHORTS SHORTS_8(0); SHORTS_8(2); SHORTS_8(4); SHORTS_8(6)

// TEST_4 tests four lanes, whose products are in register v, and adds their bits, V10, to V11.
// V6 to V9 hold the row's scale, rest, limit and base.
#define TEST_4(v, j) \
	FMOVQ (16*j)(R3), F2; \
	FMOVQ (128+16*j)(R3), F3; \
	FMOVQ (16*j)(R5), F4; \
	FMOVQ (16*j)(R12), F5; \
	SCVTF_S(v+j, v+j); FMUL_S(2, v+j, v+j); FMLA_S(6, v+j, 5); \
	FMOVQ F5, (16*j)(R13); \
	FMAX_S(8, 4, 4); FMLA_S(7, 3, 4); FADD_S(4, 5, 5); \
	FCMGT_S(5, 9, 5); BIC(5, 10, 5); \
	VORR V5.B16, V11.B16, V11.B16; \
	VSHL $4, V10.S4, V10.S4

#define TEST_ROW(row, record, v) \
	VLD2R (record), [V6.S4, V7.S4]; \
	ADD   row<<3, R6, R12; \
	VLD2R (R12), [V8.S4, V9.S4]; \
	AND   row<<7, R8, R12; \
	ADD   R7, R12; \
	ADD   row<<7, R9, R13; \
	VMOV  V15.B16, V10.B16; \
	CLEAR(11); \
	TEST_4(v, 0); TEST_4(v, 1); TEST_4(v, 2); TEST_4(v, 3); \
	TEST_4(v, 4); TEST_4(v, 5); TEST_4(v, 6); TEST_4(v, 7); \
	VADDV V11.S4, V11; \
	FMOVS.P F11, 4(R10)

// COMPACT keeps the rows whose masks, at R2, are not 0, and those masks. It leaves their number in R4.
#define COMPACT \
	MOVD  rows_base+0(FP), R0; \
	MOVD  rows_len+8(FP), R1; \
	MOVD  ZR, R3; \
	MOVD  ZR, R4; \
compact: \
	MOVWU (R0)(R3<<2), R5; \
	MOVWU (R2)(R3<<2), R6; \
	MOVW  R5, (R0)(R4<<2); \
	MOVW  R6, (R2)(R4<<2); \
	CMP   $0, R6; \
	CINC  NE, R4, R4; \
	ADD   $1, R3; \
	CMP   R1, R3; \
	BNE   compact

// SIFT writes a mask for each row, and then drops the rows whose mask is 0.
#define SIFT(MULTIPLY) \
	MOVD  rows_base+0(FP), R0; \
	MOVD  rows_len+8(FP), R1; \
	MOVD  records+24(FP), R2; \
	MOVD  packed+32(FP), R3; \
	MOVD  words+40(FP), R4; \
	MOVD  limits+48(FP), R5; \
	MOVD  sides+56(FP), R6; \
	MOVD  from+64(FP), R7; \
	MOVD  fromMask+72(FP), R8; \
	MOVD  sums+80(FP), R9; \
	MOVD  masks+88(FP), R10; \
	MOVD  $laneBits<>(SB), R12; \
	FMOVQ (R12), F15; \
	ADD   $3, R4; \
	LSL   $2, R4; \
tile: \
	LDPW.P 8(R0), (R14, R15); \
	MADD  R4, R2, R14, R19; \
	MADD  R4, R2, R15, R20; \
	ADD   $256, R3, R12; \
	MOVD  $12, R13; \
	EIGHT(CLEAR_PRODUCTS); \
word: \
	FMOVS (R19)(R13), F0; \
	FMOVS (R20)(R13), F1; \
	MULTIPLY; \
	ADD   $4, R13; \
	CMP   R4, R13; \
	BNE   word; \
	TEST_ROW(R14, R19, 16); \
	TEST_ROW(R15, R20, 24); \
	SUBS  $2, R1; \
	BGT   tile; \
	MOVD  masks+88(FP), R2; \
	COMPACT

TEXT ·siftBytesNEON(SB), NOSPLIT, $0-104
	SIFT(MULTIPLY_BYTES)
	MOVD R4, ret+96(FP)
	RET

TEXT ·siftShortsNEON(SB), NOSPLIT, $0-104
	SIFT(MULTIPLY_SHORTS)
	MOVD R4, ret+96(FP)
	RET

// Prefilter takes four rows at a time. Their prefixes are in V0 to V3, their limits in V4 to V7, their bases
// in the lanes of V8, and their greatest sums so far in V24 to V27. V16 to V21 hold the codes, limits and
// bases of four lanes.

#define LOAD_PREFIX(prefix, limit, lane) \
	MOVWU.P 4(R0), R9; \
	ADD   R9<<4, R3, R10; \
	VLD1  (R10), [prefix.B16]; \
	VEOR  V9.B16, prefix.B16, prefix.B16; \
	ADD   R9<<2, R4, R10; \
	VLD1R (R10), [limit.S4]; \
	ADD   R9<<2, R5, R10; \
	VLD1  (R10), V8.S[lane]

#define PREFIX_SUM(row, sum) \
	SMAX_S(4+row, 20, sum); SUB_S(21, sum, sum); \
	SDOT_I(0, row, 16, sum); SDOT_I(1, row, 17, sum); SDOT_I(2, row, 18, sum); SDOT_I(3, row, 19, sum)
#define FIRST_SUM(row) PREFIX_SUM(row, 24+row)
#define LATER_SUM(row) PREFIX_SUM(row, 28+row); SMAX_S(28+row, 24+row, 24+row)

#define LOAD_LANES(j) \
	FMOVQ (16*j)(R6), F16; \
	FMOVQ (128+16*j)(R6), F17; \
	FMOVQ (256+16*j)(R6), F18; \
	FMOVQ (384+16*j)(R6), F19; \
	FMOVQ (16*j)(R7), F20; \
	FMOVQ (16*j)(R8), F21
#define LATER_LANES(j) LOAD_LANES(j); FOUR(LATER_SUM)

TEXT ·prefilterNEON(SB), NOSPLIT, $0-88
	MOVD  rows_base+0(FP), R0
	MOVD  rows_len+8(FP), R1
	MOVD  masks+24(FP), R2
	MOVD  prefixes+32(FP), R3
	MOVD  limits+40(FP), R4
	MOVD  bases+48(FP), R5
	MOVD  packed+56(FP), R6
	MOVD  laneLimits+64(FP), R7
	MOVD  laneBases+72(FP), R8
	VMOVI $128, V9.B16 // undoes the shift of a prefix

tile:
	LOAD_PREFIX(V0, V4, 0)
	LOAD_PREFIX(V1, V5, 1)
	LOAD_PREFIX(V2, V6, 2)
	LOAD_PREFIX(V3, V7, 3)
	LOAD_LANES(0)
	FOUR(FIRST_SUM)
	LATER_LANES(1); LATER_LANES(2); LATER_LANES(3); LATER_LANES(4); LATER_LANES(5); LATER_LANES(6); LATER_LANES(7)
	SMAXP_S(25, 24, 24); SMAXP_S(27, 26, 26); SMAXP_S(26, 24, 24)
	CMGE_S(8, 24, 24)
	VST1.P [V24.S4], 16(R2)
	SUBS   $4, R1
	BGT    tile
	MOVD   masks+24(FP), R2
	COMPACT
	MOVD   R4, ret+80(FP)
	RET
