/* Methods inside the library that the public calls reach only on some devices, or rarely. They run on the
 * test's device, on packed column-major doubles of the host that are first rounded to `type`. */
#ifndef TESTS_LINALG_METHODS_H
#define TESTS_LINALG_METHODS_H

#include "support/harness.h"

/* a becomes Q. Returns whether Householder's method had to finish the work. */
bool qr_needs_reflectors(optgpu_type type, int64_t m, int64_t n, double *a, double *r);

/* u has `columns` columns. Returns whether the method accepted its own result. */
bool svd_by_polar_method(optgpu_type type, int64_t m, int64_t n, const double *a, double *s, double *u,
                         int64_t columns, double *vt);

/* Launches each kernel on a mock device. */
void launch_each_kernel(void *session, optgpu_type type);

#endif
