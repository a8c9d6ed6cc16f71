/* The systems that one thread solves. */
#define REAL_BITS 64
#include "core/host_prelude.h"

#include "linalg/kernel/packed.h"
#include "random.h"
#include "support/harness.h"

enum { MOST_COLUMNS = 9, ROOM = SYSTEM_SIZE(MOST_COLUMNS) };

static void solve(int n, real *triangle, real *step) {
    invert_diagonal(n, triangle);
    factor_solve(n, triangle, step);
}

TEST(a_diagonal_of_any_size_gives_the_step_that_rotations_give) {
    uint64_t seed = 3;
    for (int trial = 0; trial < 2000; trial++) {
        const int n = 1 + trial % MOST_COLUMNS, zero_column = trial % 4 == 0 ? trial / 4 % n : n;
        const real root = pow(10, random_between(&seed, -12, 40));
        real reflected[ROOM] = {0}, rotated[ROOM], spare[ROOM], row[MOST_COLUMNS + 1], scales[MOST_COLUMNS];
        for (int j = 0; j < n; j++)
            scales[j] = j == zero_column ? 0 : pow(10, random_between(&seed, -200, 200));
        for (int i = 0; i < 3 * n; i++) {
            for (int j = 0; j <= n; j++)
                row[j] = random_normal(&seed) * (j < n ? scales[j] : 1);
            triangle_add_row(n, reflected, row);
        }
        copy_reals(ROOM, rotated, reflected);
        for (int j = 0; j < n; j++) {
            fill_reals(n + 1, row, 0);
            row[j] = root * scales[j];
            triangle_add_row(n, rotated, row);
        }
        triangle_add_diagonal(n, reflected, root, scales, spare);
        real got[MOST_COLUMNS], wanted[MOST_COLUMNS], length = 0;
        solve(n, reflected, got);
        solve(n, rotated, wanted);
        for (int j = 0; j < n; j++)
            length = hypot(length, wanted[j] * scales[j]);
        for (int j = 0; j < n; j++)
            CHECK_NEAR(got[j] * scales[j], wanted[j] * scales[j], 1e-12 * length);
        CHECK(length > 0 || n == 1);
    }
}
