#include "textflag.h"
#include "neon_arm64.h"

// Dots multiplies V0 to V3 by V4 to V7, into V16 to V19.

#define DOT_BYTES(j)  SDOT(j, 4+j, 16+j)
#define DOT_SHORTS(j) SMLAL(j, 4+j, 16+j); SMLAL2(j, 4+j, 16+j)

#define DOTS(DOT) \
	MOVD dots_base+0(FP), R0; \
	MOVD rows_base+24(FP), R1; \
	MOVD rows_len+32(FP), R2; \
	MOVD codes_base+72(FP), R3; \
	MOVD stride+96(FP), R4; \
	LSL  $2, R4; \
row: \
	MOVD x_base+48(FP), R5; \
	MOVD x_len+56(FP), R6; \
	MOVWU.P 4(R1), R7; \
	MADD R4, R3, R7, R7; \
	CLEAR(16); CLEAR(17); CLEAR(18); CLEAR(19); \
vector: \
	VLD1.P 64(R5), [V0.B16, V1.B16, V2.B16, V3.B16]; \
	VLD1.P 64(R7), [V4.B16, V5.B16, V6.B16, V7.B16]; \
	DOT(0); DOT(1); DOT(2); DOT(3); \
	SUBS $16, R6; \
	BGT  vector; \
	VADD V17.S4, V16.S4, V16.S4; \
	VADD V19.S4, V18.S4, V18.S4; \
	VADD V18.S4, V16.S4, V16.S4; \
	VADDV V16.S4, V16; \
	FMOVS.P F16, 4(R0); \
	SUBS $1, R2; \
	BGT  row; \
	RET

TEXT ·dotsBytesNEON(SB), NOSPLIT, $0-104
	DOTS(DOT_BYTES)

TEXT ·dotsShortsNEON(SB), NOSPLIT, $0-104
	DOTS(DOT_SHORTS)
