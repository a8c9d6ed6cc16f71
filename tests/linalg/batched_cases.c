#include "linalg/batched_cases.h"

#include "random.h"

enum { LONGEST_FOR_MANY = 70, LONGEST_FOR_ALL_KINDS = 100 };

/* Multiplies by a random reflector, on the left if the lines are columns. */
static void mix(double *a, int length, int step, int lines, int line_step, uint64_t *seed) {
    double *v = new_values(length, 1), squares = 0;
    for (int i = 0; i < length; i++) {
        v[i] = random_normal(seed);
        squares += v[i] * v[i];
    }
    for (double *line = a; lines-- > 0; line += line_step) {
        double overlap = 0;
        for (int i = 0; i < length; i++)
            overlap += v[i] * line[i * step];
        for (int i = 0; i < length; i++)
            line[i * step] -= 2 * overlap / squares * v[i];
    }
}

/* The scales and the condition number are raised to `power`. */
static double *matrix_of(matrix_kind kind, optgpu_type type, int m, int n, double power, uint64_t *seed) {
    const bool is_wide = type == OPTGPU_F64;
    const double large = pow(is_wide ? 1e150 : 1e18, power), extreme = pow(is_wide ? 1e300 : 1e30, power);
    const double grade = pow(is_wide ? 1e-15 : 1e-6, power);
    double *a = new_values(m, n);
    for (int at = 0; at < m * n; at++) {
        const int i = at % m, j = at / m;
        const double x = random_between(seed, -1, 1), across = pow(grade, (n - 1.0 - j) / fmax(n - 1, 1));
        const double entries[KIND_COUNT] = {[PLAIN] = x,
                                            [GRADED_COLUMNS] = x * across,
                                            [WITH_NAN] = x,
                                            [LARGE] = x * large,
                                            [SMALL_AND_GRADED] = x * across / large,
                                            [NEAR_OVERFLOW] = x * extreme,
                                            [WITH_INFINITY] = x,
                                            [NEAR_UNDERFLOW] = x / extreme,
                                            [IDENTITY] = i == j,
                                            [ILL_CONDITIONED] =
                                                i == j ? pow(grade, j / fmax(fmin(m, n) - 1, 1)) : 0,
                                            [GRADED_ROWS] = x * pow(grade, i / fmax(m - 1, 1)),
                                            [ZERO_COLUMN] = j == n / 2 ? 0 : x,
                                            [EQUAL_COLUMNS] = j % 2 ? a[at - m] : x,
                                            [EQUAL_ROWS] = i % 2 ? a[at - 1] : x,
                                            [ALL_ONES] = 1,
                                            [SMALL_INTEGERS] = round(x)};
        a[at] = entries[kind];
    }
    for (int turn = 0; kind == ILL_CONDITIONED && turn < 8; turn++) {
        mix(a, m, 1, n, m, seed);
        mix(a, n, m, m, 1, seed);
    }
    return a;
}

static item_array mixed(const batch_case *c, bool is_gram) {
    const int m = c->m, n = c->n, depth = 2 * n + 2;
    item_array made = new_items(c, REAL_MATRICES, m, n);
    uint64_t seed = (uint64_t)m * 1000 + (uint64_t)n;
    for (int item = 0; item < c->count && m * n > 0; item++) {
        const double *root =
            matrix_of(kind_of(item), c->type, is_gram ? depth : m, n, is_gram ? 0.5 : 1, &seed);
        double *a = new_values(m, n);
        for (int at = 0; at < m * n; at++) {
            a[at] = is_gram ? 0 : root[at];
            for (int i = 0; is_gram && i < depth; i++)
                a[at] += root[i + at % n * depth] * root[i + at / n * depth];
        }
        const int i = (int)random_between(&seed, 0, m), j = (int)random_between(&seed, 0, n);
        if (is_invalid(item))
            a[i + j * m] = a[is_gram ? j + i * m : i + j * m] =
                (double)(kind_of(item) == WITH_NAN ? NAN : -INFINITY);
        set_item(&made, item, a);
    }
    return made;
}

item_array mixed_matrices(const batch_case *c) { return mixed(c, false); }
item_array mixed_gram_matrices(const batch_case *c) { return mixed(c, true); }

double *transpose_of(int rows, int columns, const double *values) {
    double *made = new_values(columns, rows);
    for (int at = 0; at < rows * columns; at++)
        made[at / rows + at % rows * columns] = values[at];
    return made;
}

item_array right_sides(const batch_case *c, const item_array *a, int nrhs, bool is_transposed) {
    const int n = c->n;
    item_array made = new_items(c, REAL_MATRICES, n, nrhs);
    uint64_t seed = 5;
    for (int item = 0; item < c->count; item++) {
        const double *matrix = is_transposed ? transpose_of(n, n, item_values(a, item)) : item_values(a, item);
        double *b = new_values(n, nrhs);
        for (int at = 0; at < n * nrhs && !is_invalid(item); at++) {
            const double x = random_between(&seed, -1, 1);
            for (int i = 0; i < n; i++)
                b[i + at / n * n] += matrix[i + at % n * n] * x;
        }
        set_item(&made, item, b);
    }
    return made;
}

static void check_case(optgpu_type type, case_shape shape, int count, int number,
                       void (*check)(const batch_case *)) {
    check(&(batch_case){.type = type,
                        .layout = number % 2 ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR,
                        .m = shape.m,
                        .n = shape.n,
                        .count = count,
                        .has_gaps = number % 5 < 3,
                        .placed = (placement)(number % PLACEMENT_COUNT),
                        .variant = number / 2});
    release_batch_arrays();
}

void check_shapes(optgpu_type type, const case_shape *shapes, int count, void (*check)(const batch_case *)) {
    if (type == OPTGPU_F64)
        skip_without_fp64();
    for (int i = 0; i < count; i++) {
        const int side = (int)smaller(shapes[i].m, shapes[i].n), number = i + (int)type;
        check_case(type, shapes[i], side > LONGEST_FOR_ALL_KINDS ? 1 : KIND_COUNT, number + 3, check);
        if (side <= LONGEST_FOR_MANY / 2)
            check_case(type, shapes[i], KIND_COUNT, number + 2, check);
        const bool is_spared = test_device_compiles_slowly() && !(shapes[i].is_essential && type == OPTGPU_F32);
        if (side <= LONGEST_FOR_MANY && test_device_is_gpu() && !is_spared)
            check_case(type, shapes[i], MANY_ITEMS, number, check);
    }
}
