#include "textflag.h"
#include "neon_arm64.h"

// The kernels of sparse.go.

// NEXT_ENTRY puts an entry's value in V8, and the address of its row of the matrix at R0 in R4. The
// indices are at R1 and the values at R3.
#define NEXT_ENTRY \
	MOVWU.P 4(R1), R4; \
	VLD1R.P 8(R3), [V8.D2]; \
	ADD     R4<<6, R0, R4

#define GATHER(sums) NEXT_ENTRY; VLD1 (R4), ROW0; SCALED(FMLA_D, 8, 0, sums)

// Two rows of sums take turns, so that neither waits for its last addition.
TEXT ·gatherNEON(SB), NOSPLIT, $0-80
	MOVD sum+0(FP), R5
	MOVD index_base+8(FP), R1
	MOVD index_len+16(FP), R2
	MOVD values_base+32(FP), R3
	MOVD x_base+56(FP), R0
	VLD1 (R5), ROW16
	CLEAR_ROW(20)
	TBZ  $0, R2, even
	GATHER(16)

even:
	LSR $1, R2
	CBZ R2, done

pair:
	GATHER(20)
	GATHER(16)
	SUBS $1, R2
	BNE  pair

done:
	ROW(FADD_D, 20, 16, 16)
	VST1 ROW16, (R5)
	RET

TEXT ·scatterNEON(SB), NOSPLIT, $0-80
	MOVD dst_base+0(FP), R0
	MOVD index_base+24(FP), R1
	MOVD index_len+32(FP), R2
	MOVD values_base+48(FP), R3
	MOVD x+72(FP), R5
	VLD1 (R5), ROW16
	CBZ  R2, done

entry:
	NEXT_ENTRY
	VLD1 (R4), ROW0
	SCALED(FMLA_D, 8, 16, 0)
	VST1 ROW0, (R4)
	SUBS $1, R2
	BNE  entry

done:
	RET

// listAboveNEON takes 16 sums at a time, in V0 to V3, and looks at them singly only if one is above its
// threshold. R7 is the slot of the first, and R8 the number listed.
#define ABOVE(j) FMIN_S(8, 4+j, 4+j); FCMGT_S(4+j, j, j)

TEXT ·listAboveNEON(SB), NOSPLIT, $0-56
	MOVD  slots+0(FP), R0
	MOVD  sums+8(FP), R1
	MOVD  runs+16(FP), R2
	MOVWU threshold+24(FP), R3
	VDUP  R3, V8.S4
	MOVD  own+32(FP), R3
	MOVD  step+40(FP), R4
	MOVD  $0x80000000, R5 // Empty
	VDUP  R5, V16.S4
	VDUP  R5, V17.S4
	VDUP  R5, V18.S4
	VDUP  R5, V19.S4
	MOVD  ZR, R7
	MOVD  ZR, R8

run:
	MOVD R3, R6

sixteen:
	VLD1   (R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R6), [V4.S4, V5.S4, V6.S4, V7.S4]
	FOUR(ABOVE)
	VORR   V1.B16, V0.B16, V0.B16
	VORR   V3.B16, V2.B16, V2.B16
	VORR   V2.B16, V0.B16, V0.B16
	VADDV  V0.S4, V0
	FMOVS  F0, R9
	CBNZ   R9, single
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R1)
	ADD    $64, R6
	ADD    $16, R7
	B      next

single:
	MOVWU   (R1), R9
	FMOVS   R9, F0
	FMOVS.P 4(R6), F1
	FMINS   F8, F1
	FCMPS   F1, F0
	CSEL    GT, R9, R5, R9
	MOVW.P  R9, 4(R1)
	CMP     R5, R9
	BEQ     unlisted
	MOVW    R7, (R0)(R8<<2)
	ADD     $1, R8

unlisted:
	ADD $1, R7
	TST $15, R7
	BNE single

next:
	TST  $63, R7
	BNE  sixteen
	ADD  R4<<2, R3
	SUBS $1, R2
	BNE  run
	MOVD R8, ret+48(FP)
	RET
