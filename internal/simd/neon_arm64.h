// Shared by the NEON kernels, which are written by hand as avo has no arm64.

// Go's assembler lacks these instructions. They take the numbers of vector registers, destination last.
#define OP(code, m, n, d) WORD $((code) | (m)<<16 | (n)<<5 | (d))
#define SDOT(m, n, d)     OP(0x4e809400, m, n, d) // d.4s += n.16b · m.16b
#define SMLAL(m, n, d)    OP(0x0e608000, m, n, d) // d.4s += n.4h × m.4h
#define SMLAL2(m, n, d)   OP(0x4e608000, m, n, d) // the same for the upper halves
#define SMLAL_I(i, m, n, d)  OP(0x0f402000 | (i)<<20, m, n, d) // d.4s += n.4h × m.h[i]
#define SMLAL2_I(i, m, n, d) OP(0x4f402000 | (i)<<20, m, n, d)
#define BIC(m, n, d)      OP(0x4e601c00, m, n, d) // d = n &^ m
#define SCVTF_S(n, d)     OP(0x4e21d800, 0, n, d)
#define FADD_S(m, n, d)   OP(0x4e20d400, m, n, d)
#define FMUL_S(m, n, d)   OP(0x6e20dc00, m, n, d)
#define FMLA_S(m, n, d)   OP(0x4e20cc00, m, n, d)
#define FMAX_S(m, n, d)   OP(0x4e20f400, m, n, d)
#define FCMGT_S(m, n, d)  OP(0x6ea0e400, m, n, d) // d = n > m
#define UCVTF_D(n, d)     OP(0x6e61d800, 0, n, d)
#define FCVTL(n, d)       OP(0x0e617800, 0, n, d) // two float32 to float64
#define FCVTL2(n, d)      OP(0x4e617800, 0, n, d)
#define FADD_D(m, n, d)   OP(0x4e60d400, m, n, d)
#define FSUB_D(m, n, d)   OP(0x4ee0d400, m, n, d) // d = n − m
#define FMUL_D(m, n, d)   OP(0x6e60dc00, m, n, d)
#define FADDP_D(n, d)     OP(0x7e70d800, 0, n, d) // the sum of both lanes
#define FMLA_D(m, n, d)   OP(0x4e60cc00, m, n, d) // d += n × m
#define FMLS_D(m, n, d)   OP(0x4ee0cc00, m, n, d) // d −= n × m
#define SDOT_I(i, m, n, d) OP(0x4f80e000 | ((i)&1)<<21 | ((i)>>1)<<11, m, n, d) // d.4s += n.16b · m.4b[i]
#define FSUB_S(m, n, d)   OP(0x4ea0d400, m, n, d) // d = n − m
#define FMIN_S(m, n, d)   OP(0x4ea0f400, m, n, d)
#define FMINNM_S(m, n, d) OP(0x4ea0c400, m, n, d) // these two prefer a number to NaN
#define FMAXNM_S(m, n, d) OP(0x4e20c400, m, n, d)
#define FCMGE_S(m, n, d)  OP(0x6e20e400, m, n, d) // d = n ≥ m
#define SUB_S(m, n, d)    OP(0x6ea08400, m, n, d) // d = n − m, for integers
#define SUB_H(m, n, d)    OP(0x6e608400, m, n, d)
#define CMGT_S(m, n, d)   OP(0x4ea03400, m, n, d) // d = n > m
#define CMGT_H(m, n, d)   OP(0x4e603400, m, n, d)
#define CMGE_S(m, n, d)   OP(0x4ea03c00, m, n, d)
#define SMAX_S(m, n, d)   OP(0x4ea06400, m, n, d)
#define SMAX_H(m, n, d)   OP(0x4e606400, m, n, d)
#define SMAXP_S(m, n, d)  OP(0x4ea0a400, m, n, d) // the greater of each pair of lanes, of n and then of m
#define SSHR_S(by, n, d)  OP(0x4f000400, 64-(by), n, d)
#define SQXTN(n, d)       OP(0x0e614800, 0, n, d) // the lower d.4h = n.4s, saturated
#define SQXTN2(n, d)      OP(0x4e614800, 0, n, d)
#define UADDW(m, n, d)    OP(0x2e601000, m, n, d) // d.4s = n.4s + the lower m.4h
#define UADDW2(m, n, d)   OP(0x6e601000, m, n, d)
#define CLEAR(d)          OP(0x6f00e400, 0, 0, d)

#define FOUR(STEP)  STEP(0); STEP(1); STEP(2); STEP(3)
#define EIGHT(STEP) STEP(0); STEP(1); STEP(2); STEP(3); STEP(4); STEP(5); STEP(6); STEP(7)

// A row of 8 float64 takes four registers. ROW applies an instruction to the rows that start at registers
// m, n and d. In SCALED, m is one register.
#define ROW(DO, m, n, d)    DO(m, n, d); DO(m+1, n+1, d+1); DO(m+2, n+2, d+2); DO(m+3, n+3, d+3)
#define SCALED(DO, m, n, d) DO(m, n, d); DO(m, n+1, d+1); DO(m, n+2, d+2); DO(m, n+3, d+3)
#define CLEAR_ROW(d)        CLEAR(d); CLEAR(d+1); CLEAR(d+2); CLEAR(d+3)
#define SPREAD(from, to)    MOVD from, R15; VDUP R15, to.D2

#define ROW0  [V0.D2, V1.D2, V2.D2, V3.D2]
#define ROW4  [V4.D2, V5.D2, V6.D2, V7.D2]
#define ROW16 [V16.D2, V17.D2, V18.D2, V19.D2]
#define ROW20 [V20.D2, V21.D2, V22.D2, V23.D2]
