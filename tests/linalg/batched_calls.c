#include "linalg/batched_calls.h"

#define CASE(c) test_context(), (c)->type, (c)->layout
#define MATRICES(x) place_items(x), (x)->ld, (x)->stride
#define VECTORS(x) place_items(x), (x)->stride

static void fetch_input(item_array *x) {
    fetch_items(x);
    CHECK(memcmp(x->now, x->before, (size_t)x->bytes) == 0);
}

static item_array finish(item_array *info, item_array *output) {
    fetch_items(output);
    fetch_items(info);
    return *info;
}

item_array call_getrf(const batch_case *c, item_array *a, item_array *ipiv) {
    item_array info = new_statuses(c);
    REQUIRE_OK(
        optgpu_getrf_strided_batched(CASE(c), c->n, MATRICES(a), VECTORS(ipiv), place_items(&info), c->count));
    fetch_items(ipiv);
    return finish(&info, a);
}

item_array call_getrs(const batch_case *c, char trans, item_array *a, item_array *ipiv, item_array *b) {
    item_array info = new_statuses(c);
    REQUIRE_OK(optgpu_getrs_strided_batched(CASE(c), trans, c->n, b->columns, MATRICES(a), VECTORS(ipiv),
                                            MATRICES(b), place_items(&info), c->count));
    fetch_input(a);
    fetch_input(ipiv);
    return finish(&info, b);
}

item_array call_potrf(const batch_case *c, char uplo, item_array *a) {
    item_array info = new_statuses(c);
    REQUIRE_OK(optgpu_potrf_strided_batched(CASE(c), uplo, c->n, MATRICES(a), place_items(&info), c->count));
    return finish(&info, a);
}

item_array call_potrs(const batch_case *c, char uplo, item_array *a, item_array *b) {
    item_array info = new_statuses(c);
    REQUIRE_OK(optgpu_potrs_strided_batched(CASE(c), uplo, c->n, b->columns, MATRICES(a), MATRICES(b),
                                            place_items(&info), c->count));
    fetch_input(a);
    return finish(&info, b);
}

item_array call_geqrf(const batch_case *c, item_array *a, item_array *tau) {
    item_array info = new_statuses(c);
    REQUIRE_OK(optgpu_geqrf_strided_batched(CASE(c), c->m, c->n, MATRICES(a), VECTORS(tau), place_items(&info),
                                            c->count));
    fetch_items(tau);
    return finish(&info, a);
}

item_array call_orgqr(const batch_case *c, item_array *a, item_array *tau) {
    item_array info = new_statuses(c);
    REQUIRE_OK(optgpu_orgqr_strided_batched(CASE(c), c->m, a->columns, tau->rows, MATRICES(a), VECTORS(tau),
                                            place_items(&info), c->count));
    fetch_input(tau);
    return finish(&info, a);
}

svd_results call_gesvdj(const batch_case *c, char jobz, item_array *a, double tolerance, int64_t max_sweeps) {
    const int k = (int)smaller(c->m, c->n);
    svd_results r = {new_items(c, REAL_VECTORS, k, 1), new_items(c, REAL_MATRICES, c->m, k),
                     new_items(c, REAL_MATRICES, k, c->n), new_statuses(c)};
    REQUIRE_OK(optgpu_gesvdj_strided_batched(CASE(c), jobz, c->m, c->n, MATRICES(a), VECTORS(&r.s),
                                             MATRICES(&r.u), MATRICES(&r.vt), tolerance, max_sweeps,
                                             place_items(&r.info), c->count));
    fetch_input(a);
    (jobz == 'N' ? fetch_input : fetch_items)(&r.u);
    (jobz == 'N' ? fetch_input : fetch_items)(&r.vt);
    finish(&r.info, &r.s);
    return r;
}

batch_case plain_case(optgpu_type type, int m, int n, int count) {
    release_batch_arrays();
    return (batch_case){type, OPTGPU_COL_MAJOR, m, n, count, .placed = ALL_ON_DEVICE};
}

item_array given_items(const batch_case *c, array_kind kind, int rows, int columns, const double *values) {
    item_array made = new_items(c, kind, rows, columns);
    for (int item = 0; item < c->count; item++)
        set_item(&made, item, values + item * rows * columns);
    return made;
}
