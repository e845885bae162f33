#include "textflag.h"
#include "neon_arm64.h"

// The kernels that select among rows: Either and Ranks of search.go, and those of levels.go.

// Summed over the lanes that pass, these give their mask in the low byte and their number above it.
DATA markAndCount<>+0(SB)/8, $0x0000010200000101
DATA markAndCount<>+8(SB)/8, $0x0000010800000104
DATA markAndCount<>+16(SB)/8, $0x0000012000000110
DATA markAndCount<>+24(SB)/8, $0x0000018000000140
GLOBL markAndCount<>(SB), RODATA|NOPTR, $32

// eitherNEON takes eight places at a time, and so may list some past the end.
TEXT ·eitherNEON(SB), NOSPLIT, $0-96
	MOVD  list_base+0(FP), R0
	MOVD  first+24(FP), R1
	MOVD  a_base+32(FP), R2
	MOVD  a_len+40(FP), R3
	MOVD  b_base+56(FP), R4
	MOVWU leastA+80(FP), R5
	VDUP  R5, V16.S4
	MOVWU leastB+84(FP), R5
	VDUP  R5, V17.S4
	MOVD  $markAndCount<>(SB), R5
	VLD1  (R5), [V18.S4, V19.S4]
	MOVD  $·markedFirst(SB), R6
	MOVD  ZR, R7

eight:
	VLD1.P 32(R2), [V0.S4, V1.S4]
	VLD1.P 32(R4), [V2.S4, V3.S4]
	FCMGE_S(16, 0, 0); FCMGE_S(16, 1, 1); FCMGE_S(17, 2, 2); FCMGE_S(17, 3, 3)
	VORR   V2.B16, V0.B16, V0.B16
	VORR   V3.B16, V1.B16, V1.B16
	VAND   V18.B16, V0.B16, V0.B16
	VAND   V19.B16, V1.B16, V1.B16
	VADD   V1.S4, V0.S4, V0.S4
	VADDV  V0.S4, V0
	FMOVS  F0, R5
	AND    $255, R5, R8
	FMOVD  (R6)(R8<<3), F0
	VUXTL  V0.B8, V0.H8
	VDUP   R1, V1.S4
	UADDW(0, 1, 2); UADDW2(0, 1, 3)
	ADD    R7<<2, R0, R8
	VST1   [V2.S4, V3.S4], (R8)
	ADD    R5>>8, R7
	ADD    $8, R1
	SUBS   $8, R3
	BGT    eight
	MOVD   R7, ret+88(FP)
	RET

// ranksNEON counts for 16 keys at a time, which are in V0 to V3, into V16 to V19.
#define COUNT_BELOW(j) CMGT_S(4, j, 20+j); SUB_S(20+j, 16+j, 16+j)

TEXT ·ranksNEON(SB), NOSPLIT, $0-48
	MOVD ranks_base+0(FP), R0
	MOVD keys_base+24(FP), R1
	MOVD keys_len+32(FP), R2

sixteen:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	CLEAR_ROW(16)
	MOVD   keys_base+24(FP), R3
	MOVD   keys_len+32(FP), R4

key:
	VLD1R.P 4(R3), [V4.S4]
	FOUR(COUNT_BELOW)
	SUBS    $1, R4
	BNE     key
	VST1.P  [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	SUBS    $16, R2
	BGT     sixteen
	RET

// boundsNEON has the weights Lower, Upper and Slack in V8 to V10, the level of 1 in V11, +Inf and −Inf in
// V12 and V13, the row's base and its term in V14 and V15, and the lanes' terms in V16 to V23.
#define TO_LEVEL(v) SSHR_S(13, v, v); SUB_S(11, v, v)

// BOUNDS_4 turns the sums in register v into the lower levels, and puts the upper ones in v + 2.
#define BOUNDS_4(v, terms) \
	FSUB_S(v, 14, v); FMUL_S(9, v, v+2); FADD_S(terms, 15, 4); FADD_S(4, v+2, v+2); FMUL_S(8, v, v); \
	FMAXNM_S(13, v, v); FMINNM_S(12, v+2, v+2); \
	TO_LEVEL(v); TO_LEVEL(v+2)

#define BOUNDS_8(j) \
	VLD1.P 32(R8), [V0.S4, V1.S4]; \
	BOUNDS_4(0, 16+2*j); BOUNDS_4(1, 17+2*j); \
	SQXTN(0, 0); SQXTN2(1, 0); SQXTN(2, 2); SQXTN2(3, 2); \
	VST1.P [V0.H8], 16(R0); \
	VST1.P [V2.H8], 16(R1)

TEXT ·boundsNEON(SB), NOSPLIT, $0-72
	MOVD   lower+0(FP), R0
	MOVD   upper+8(FP), R1
	MOVD   rows_base+16(FP), R2
	MOVD   rows_len+24(FP), R3
	MOVD   sums+40(FP), R4
	MOVD   bases+48(FP), R5
	MOVD   slacks+56(FP), R6
	MOVD   weights+64(FP), R7
	VLD1.P 64(R7), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1.P 64(R7), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD3R  (R7), [V8.S4, V9.S4, V10.S4]
	MOVD   $(127<<10), R7
	VDUP   R7, V11.S4
	MOVD   $0x7f800000, R7
	VDUP   R7, V12.S4
	MOVD   $0xff800000, R7
	VDUP   R7, V13.S4

row:
	MOVWU.P 4(R2), R7
	ADD     R7<<2, R5, R8
	VLD1R   (R8), [V14.S4]
	ADD     R7<<2, R6, R8
	VLD1R   (R8), [V15.S4]
	FMUL_S(10, 15, 15)
	ADD     R7<<7, R4, R8
	FOUR(BOUNDS_8)
	SUBS    $1, R3
	BNE     row
	RET

// countNEON and markNEON have a row of levels in V0 to V3, and the limits in V4 to V7.
#define COUNT_ABOVE(j) CMGT_H(4+j, j, j); SUB_H(j, 16+j, 16+j)

TEXT ·countNEON(SB), NOSPLIT, $0-32
	MOVD counts+0(FP), R0
	MOVD limits+8(FP), R1
	MOVD levels+16(FP), R2
	MOVD rows+24(FP), R3
	VLD1 (R1), [V4.H8, V5.H8, V6.H8, V7.H8]
	CLEAR_ROW(16)

row:
	VLD1.P 64(R2), [V0.H8, V1.H8, V2.H8, V3.H8]
	FOUR(COUNT_ABOVE)
	SUBS   $1, R3
	BNE    row
	VST1   [V16.H8, V17.H8, V18.H8, V19.H8], (R0)
	RET

#define ABOVE_BOTH(j) SMAX_H(4+j, 16, 17); CMGT_H(17, j, j)

TEXT ·markNEON(SB), NOSPLIT, $0-48
	MOVD masks_base+0(FP), R0
	MOVD masks_len+8(FP), R1
	MOVD limits+24(FP), R2
	MOVD levels+32(FP), R3
	MOVD rowLimits+40(FP), R4
	VLD1 (R2), [V4.H8, V5.H8, V6.H8, V7.H8]
	MOVD $0x8040201008040201, R2
	VDUP R2, V18.D2 // a bit for each of eight bytes

row:
	VLD1.P  64(R3), [V0.H8, V1.H8, V2.H8, V3.H8]
	VLD1R.P 2(R4), [V16.H8]
	FOUR(ABOVE_BOTH)
	VUZP1   V1.B16, V0.B16, V0.B16
	VUZP1   V3.B16, V2.B16, V2.B16
	BIC(0, 18, 0); BIC(2, 18, 2)
	VADDP   V2.B16, V0.B16, V0.B16
	VADDP   V0.B16, V0.B16, V0.B16
	VADDP   V0.B16, V0.B16, V0.B16
	FMOVS.P F0, 4(R0)
	SUBS    $1, R1
	BNE     row
	RET
