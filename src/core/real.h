/* The floating-point type of code that is compiled once per precision, on the host or in a kernel. */
#ifndef OPTGPU_CORE_REAL_H
#define OPTGPU_CORE_REAL_H

#if REAL_BITS == 64
typedef double real;
#define REAL(literal) literal
#define BY_PRECISION(fp64, fp32) fp64
#elif REAL_BITS == 32
typedef float real;
#define REAL(literal) literal##f
#define BY_PRECISION(fp64, fp32) fp32##f
#else
#error "define REAL_BITS as 64 or 32"
#endif

#define REAL_EPSILON BY_PRECISION(0x1p-52, 0x1p-23)
#define REAL_SQRT_EPSILON BY_PRECISION(0x1p-26, 3.4526698e-4)
#define REAL_MIN BY_PRECISION(0x1p-1022, 0x1p-126)
#define REAL_MAX BY_PRECISION(0x1.fffffffffffffp1023, 0x1.fffffep127)

#endif
