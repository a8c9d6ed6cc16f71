/* Tells GCC which maths functions glibc's libmvec has in vector form. <math.h> would only say so under
 * -ffast-math, which also gives up NaN and infinity. */
#ifndef OPTGPU_CORE_VECTOR_MATH_H
#define OPTGPU_CORE_VECTOR_MATH_H

#include <math.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTOR_UNARY(name) \
    __attribute__((simd("notinbranch"))) double(name)(double); \
    __attribute__((simd("notinbranch"))) float(name##f)(float)
#define VECTOR_BINARY(name) \
    __attribute__((simd("notinbranch"))) double(name)(double, double); \
    __attribute__((simd("notinbranch"))) float(name##f)(float, float)

VECTOR_UNARY(exp);
VECTOR_UNARY(log);
VECTOR_UNARY(sin);
VECTOR_UNARY(cos);
VECTOR_BINARY(pow);
#if __GLIBC_PREREQ(2, 35)
VECTOR_UNARY(expm1);
VECTOR_UNARY(log10);
VECTOR_UNARY(log1p);
VECTOR_UNARY(tan);
VECTOR_UNARY(asin);
VECTOR_UNARY(acos);
VECTOR_UNARY(atan);
VECTOR_UNARY(sinh);
VECTOR_UNARY(cosh);
VECTOR_UNARY(tanh);
VECTOR_UNARY(erf);
VECTOR_UNARY(erfc);
VECTOR_BINARY(atan2);
#endif
#endif

#endif
