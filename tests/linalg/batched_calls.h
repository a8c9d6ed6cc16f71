/* The batched calls on item_arrays. Each checks that it succeeds and leaves its inputs and gaps alone, and
 * returns the statuses. */
#ifndef TESTS_BATCHED_CALLS_H
#define TESTS_BATCHED_CALLS_H

#include "linalg/batched_cases.h"

typedef struct {
    item_array s, u, vt, info;
} svd_results;

item_array call_getrf(const batch_case *c, item_array *a, item_array *ipiv);
item_array call_getrs(const batch_case *c, char trans, item_array *a, item_array *ipiv, item_array *b);
item_array call_potrf(const batch_case *c, char uplo, item_array *a);
item_array call_potrs(const batch_case *c, char uplo, item_array *a, item_array *b);
item_array call_geqrf(const batch_case *c, item_array *a, item_array *tau);
item_array call_orgqr(const batch_case *c, item_array *a, item_array *tau);
svd_results call_gesvdj(const batch_case *c, char jobz, item_array *a, double tolerance, int64_t max_sweeps);

/* Starts a column-major case on the device, and releases the arrays of the last. */
batch_case plain_case(optgpu_type type, int m, int n, int count);

/* The items are given one after another. */
item_array given_items(const batch_case *c, array_kind kind, int rows, int columns, const double *values);

#endif
