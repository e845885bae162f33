// Shared by the NEON kernels, which are written by hand as avo has no arm64.

// Go's assembler lacks these instructions. They take the numbers of vector registers, destination last.
#define OP(code, m, n, d) WORD $((code) | (m)<<16 | (n)<<5 | (d))
#define SDOT(m, n, d)     OP(0x4e809400, m, n, d) // d.4s += n.16b · m.16b
#define SDOT_0(m, n, d)   OP(0x4f80e000, m, n, d) // d.4s += n.16b · m.4b[0]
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
#define CLEAR(d)          OP(0x6f00e400, 0, 0, d)

#define EIGHT(STEP) STEP(0); STEP(1); STEP(2); STEP(3); STEP(4); STEP(5); STEP(6); STEP(7)
