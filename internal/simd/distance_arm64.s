#include "textflag.h"
#include "neon_arm64.h"

// Distance loads 16 numbers of y, from R4, as float64 into V0 to V7. Its sums are in V16 to V23.

#define LOAD_64 \
	VLD1.P 64(R4), [V0.D2, V1.D2, V2.D2, V3.D2]; \
	VLD1.P 64(R4), [V4.D2, V5.D2, V6.D2, V7.D2]

#define WIDEN_32(j) FCVTL(24+j, 2*j); FCVTL2(24+j, 2*j+1)
#define LOAD_32 \
	VLD1.P 64(R4), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	WIDEN_32(0); WIDEN_32(1); WIDEN_32(2); WIDEN_32(3)

#define WIDEN_16(from, a, b, c, d) \
	VUXTL  from.H4, V26.S4; \
	VUXTL2 from.H8, V27.S4; \
	VUXTL  V26.S2, a.D2; \
	VUXTL2 V26.S4, b.D2; \
	VUXTL  V27.S2, c.D2; \
	VUXTL2 V27.S4, d.D2
#define CONVERT(j) UCVTF_D(j, j)
#define LOAD_8 \
	VLD1.P 16(R4), [V25.B16]; \
	VUXTL  V25.B8, V24.H8; \
	VUXTL2 V25.B16, V25.H8; \
	WIDEN_16(V24, V0, V1, V2, V3); \
	WIDEN_16(V25, V4, V5, V6, V7); \
	EIGHT(CONVERT)

#define LOAD_OPERAND(from) \
	VLD1.P 64(from), [V24.D2, V25.D2, V26.D2, V27.D2]; \
	VLD1.P 64(from), [V28.D2, V29.D2, V30.D2, V31.D2]
#define CLEAR_SUM(j)  CLEAR(16+j)
#define SUBTRACT(j)   FSUB_D(24+j, j, j)
#define SCALE(j)      FMUL_D(24+j, j, j)
#define ADD_SQUARE(j) FMUL_D(j, j, j); FADD_D(j, 16+j, 16+j)

#define DISTANCE(LOAD, bytes) \
	MOVD z_base+0(FP), R0; \
	MOVD z_len+8(FP), R6; \
	MOVD x_base+24(FP), R1; \
	MOVD x_len+32(FP), R2; \
	MOVD scale_base+48(FP), R3; \
	MOVD scale_len+56(FP), R7; \
	MOVD y_base+72(FP), R4; \
	MOVD next_base+96(FP), R5; \
	EIGHT(CLEAR_SUM); \
group: \
	PRFM (R5), PLDL1KEEP; \
	ADD  $bytes, R5; \
	LOAD; \
	LOAD_OPERAND(R1); \
	EIGHT(SUBTRACT); \
	CBZ  R7, square; \
	LOAD_OPERAND(R3); \
	EIGHT(SCALE); \
	CBZ  R6, square; \
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0); \
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0); \
square: \
	EIGHT(ADD_SQUARE); \
	SUBS $16, R2; \
	BGT  group; \
	FADD_D(20, 16, 16); FADD_D(21, 17, 17); FADD_D(22, 18, 18); FADD_D(23, 19, 19); \
	FADD_D(18, 16, 16); FADD_D(19, 17, 17); FADD_D(17, 16, 16); \
	FADDP_D(16, 0)

TEXT ·distance64NEON(SB), NOSPLIT, $0-128
	DISTANCE(LOAD_64, 128)
	FMOVD F0, ret+120(FP)
	RET

TEXT ·distance32NEON(SB), NOSPLIT, $0-128
	DISTANCE(LOAD_32, 64)
	FMOVD F0, ret+120(FP)
	RET

TEXT ·distance8NEON(SB), NOSPLIT, $0-128
	DISTANCE(LOAD_8, 16)
	FMOVD F0, ret+120(FP)
	RET
