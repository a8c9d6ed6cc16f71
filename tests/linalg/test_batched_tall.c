/* Long columns of few distinct values, whose roundings do not cancel. */
#include "linalg/batched_calls.h"
#include "random.h"

/* Repeating each row GROWTH^2 times multiplies R and the singular values by GROWTH. */
enum { DISTINCT_ROWS = 5, COLUMNS = 3, ITEMS = 3, GROWTH = 255, MOST_ROUNDINGS = 500 };

static item_array repeated_rows(const batch_case *c) {
    item_array made = new_items(c, REAL_MATRICES, c->m, c->n);
    double *values = new_values(c->m, c->n);
    uint64_t seed = 1;
    for (int item = 0; item < c->count; item++) {
        for (int at = 0; at < c->m * c->n; at++)
            values[at] = at % (c->m / DISTINCT_ROWS) ? values[at - 1] : random_between(&seed, -1, 1);
        set_item(&made, item, values);
    }
    return made;
}

static void check_repeated_rows(optgpu_type type) {
    const batch_case once = plain_case(type, DISTINCT_ROWS, COLUMNS, ITEMS);
    batch_case tall = once;
    tall.m *= GROWTH * GROWTH;
    item_array a = repeated_rows(&once), tall_a = repeated_rows(&tall);
    item_array tau = new_items(&once, REAL_VECTORS, COLUMNS, 1);
    const svd_results svd = call_gesvdj(&once, 'N', &a, 0, 0),
                      tall_svd = call_gesvdj(&tall, 'N', &tall_a, 0, 0);
    call_geqrf(&once, &a, &tau);
    call_geqrf(&tall, &tall_a, &tau);
    for (int item = 0; item < ITEMS; item++) {
        const double *s = item_values(&svd.s, item), *tall_s = item_values(&tall_svd.s, item);
        const double *r = item_values(&a, item), *tall_r = item_values(&tall_a, item);
        const double allowed = MOST_ROUNDINGS * rounding_of(&tall) * s[0];
        CHECK_EQUAL(status_of(&tall_svd.info, item), 0);
        for (int j = 0; j < COLUMNS; j++) {
            CHECK_NEAR(tall_s[j] / GROWTH, s[j], allowed);
            for (int i = 0; i <= j; i++)
                CHECK_NEAR(fabs(tall_r[i + j * tall.m]) / GROWTH, fabs(r[i + j * once.m]), allowed);
        }
    }
    release_batch_arrays();
}

TEST(batched_items_with_repeated_rows_keep_their_digits_in_fp32) { check_repeated_rows(OPTGPU_F32); }

TEST(batched_items_with_repeated_rows_keep_their_digits_in_fp64) {
    skip_without_fp64();
    check_repeated_rows(OPTGPU_F64);
}
