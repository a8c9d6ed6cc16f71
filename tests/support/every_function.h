/* A formula in a, b and x that makes a compiler see every operation. */
#ifndef TESTS_EVERY_FUNCTION_H
#define TESTS_EVERY_FUNCTION_H

#define EVERY_FUNCTION \
    "u = a*x/b + 1e30*x*1e-30; where(u<1, exp(u)+expm1(u)+log(u)+log10(u)+log1p(u), sqrt(u)+u^b)" \
    "+ sin(u)*cos(u)*tan(u) + asin(u)*acos(u)*atan(u)*atan2(u,x) + sinh(u)*cosh(u)*tanh(u)" \
    "+ erf(u)*erfc(u) + min(abs(u), floor(x))*max(u==1, u!=2)"

#endif
