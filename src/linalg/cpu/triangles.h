/* The costly operations of linalg/kernel/packed.h, by LAPACK. Each gives what its namesake there or in
 * packed_vectors.h does, up to rounding. None allocates: `space` holds wide_space_size(n) reals. */
#ifndef OPTGPU_LINALG_CPU_TRIANGLES_H
#define OPTGPU_LINALG_CPU_TRIANGLES_H

#include "core/host_prelude.h"

/* Below this the packed code is about as fast. */
enum { LEAST_WIDE_COLUMNS = 48 };

#define wide_may_be_used VARIANT(optgpu_wide_may_be_used)
#define wide_space_size VARIANT(optgpu_wide_space_size)
#define wide_sums_to_factor VARIANT(optgpu_wide_sums_to_factor)
#define wide_add_block VARIANT(optgpu_wide_add_block)
#define wide_add_triangle VARIANT(optgpu_wide_add_triangle)
#define wide_add_diagonal VARIANT(optgpu_wide_add_diagonal)
#define wide_suits_products VARIANT(optgpu_wide_suits_products)
#define wide_add_products VARIANT(optgpu_wide_add_products)
#define wide_take_products VARIANT(optgpu_wide_take_products)
#define wide_invert VARIANT(optgpu_wide_invert)
#define wide_times_transpose VARIANT(optgpu_wide_times_transpose)

/* OpenBLAS has threads of its own. They must not start inside a parallel region, or exceed the caller's limit.
 */
bool wide_may_be_used(int n, int most_threads);

int64_t wide_space_size(int n);

typedef bool pivot_test(real length_squared, real pivot_squared);
bool wide_sums_to_factor(int n, real *system, real *lengths, pivot_test *suffices, real *space);

void wide_add_block(int n, real *triangle, int count, real *columns, int pitch, real *space);
void wide_add_triangle(int n, real *triangle, const real *added, real *space);
void wide_add_diagonal(int n, real *triangle, real multiplier, const real *diagonal, real *space);

/* Whether BLAS forms sums faster than that many threads of the caller's. */
bool wide_suits_products(int n, int threads);

/* Gathers the sums of rows of [J r] in `space`, and then adds them to packed ones. */
void wide_add_products(int n, int count, const real *columns, int pitch, bool is_first, real *space);
void wide_take_products(int n, double *sums, real *space);

void wide_invert(int n, const real *factor, real *inverse, real *row_lengths, real *space);

/* Replaces R by the upper half of R R'. A row whose diagonal is NaN makes just its own row and column NaN. */
void wide_times_transpose(int n, real *triangle, real *space);

#endif
