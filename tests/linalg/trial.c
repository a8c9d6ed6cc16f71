#include "linalg/trial.h"

#include "random.h"
#include "support/blas_call.h"

#include <float.h>
#include <stdarg.h>

const matrix_shape *const small_shapes = SHAPES({0, 0}, {3, 0}, {1, 1}, {9, 1}, {2, 2}, {3, 2}, {3, 3}, {7, 4},
                                                {8, 8}, {15, 15}, {16, 13}, {16, 16}, {17, 17}, {40, 5});
const matrix_shape *const block_shapes =
    SHAPES({31, 31}, {32, 32}, {33, 33}, {65, 33}, {63, 63}, {64, 64}, {65, 65}, {129, 64}, {255, 17},
           {128, 128}, {129, 127}, {129, 129}, {321, 321}, {400, 300});
const matrix_shape *const thin_shapes =
    SHAPES({256, 1}, {257, 2}, {300, 7}, {511, 8}, {600, 9}, {1000, 17}, {1025, 32}, {900, 33}, {640, 47},
           {513, 56}, {256, 64}, {260, 65}, {4500, 65}, {520, 129}, {1200, 300});
const matrix_shape *const very_tall_shapes = SHAPES({100000, 3}, {30001, 16}, {20011, 40}, {20000, 64});
const matrix_shape *const cuda_shapes = SHAPES({777, 777}, {1024, 1024}, {1100, 700}, {34000, 129});

enum { RATIO_LIMIT = 30, TEXT_BYTES = 256, MOST_MEASURES = 16 };

static struct {
    const char *what;
    double ratio;
    char where[TEXT_BYTES];
} worst[MOST_MEASURES];

static void describe(const trial *t, char *text) {
    static const char *const kinds[] = {"UNIFORM",      "CONDITION_100", "ILL_CONDITIONED", "TWO_CLUSTERS",
                                        "LOW_RANK",     "ALL_ZERO",      "ALL_ONES",        "ZERO_COLUMNS",
                                        "TWIN_COLUMNS", "GRADED_ROWS",   "GRADED_COLUMNS",  "GRADED_BOTH",
                                        "SCALED_UP",    "SCALED_DOWN",   "NEAR_OVERFLOW",   "NEAR_UNDERFLOW",
                                        "KAHAN",        "HILBERT",       "VANDERMONDE",     "DIAGONAL"};
    _Static_assert(COUNT_OF(kinds) == KIND_COUNT, "each kind has a name");
    snprintf(text, TEXT_BYTES, "%s, %s, %s-major, %lld x %lld, %s", t->latest_call,
             t->type == OPTGPU_F64 ? "fp64" : "fp32", t->layout == OPTGPU_ROW_MAJOR ? "row" : "column",
             (long long)t->m, (long long)t->n, kinds[t->kind]);
}

bool fail_trial(const trial *t, const char *file, int line, const char *format, ...) {
    char where[TEXT_BYTES], message[2 * TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    describe(t, where);
    return record(false, file, line, "%s: %s", where, message);
}

void expect_ratio(const trial *t, const char *what, double error, double size, const char *file, int line) {
    const double ratio = error / (fmax(size, 1) * t->roundoff);
    if (ratio < RATIO_LIMIT)
        CHECK(true);
    else
        fail_trial(t, file, line, "%s has the ratio %.3g", what, ratio);
    int i = 0;
    while (i < MOST_MEASURES - 1 && worst[i].what && strcmp(worst[i].what, what) != 0)
        i++;
    if (!worst[i].what || isnan(ratio) || ratio > worst[i].ratio) {
        worst[i].what = what;
        worst[i].ratio = ratio;
        describe(t, worst[i].where);
    }
}

void expect_orthonormal(const trial *t, dense q, int64_t size) {
    const dense defect = gram_defect(q);
    EXPECT_RATIO(t, "Q'Q - I", one_norm(defect), size);
    if (is_thin(q))
        EXPECT_RATIO(t, "the largest entry of Q'Q - I", largest_entry(defect), THIN_SIZE);
}

int64_t draw_below(trial *t, int64_t limit) { return (int64_t)(random_bits(&t->seed) % (uint64_t)limit); }

/* For one shape and type: as many as fit a fixed amount of work. */
static int64_t trial_count(matrix_shape shape, int kinds, bool large) {
    const int64_t work = (shape.m * shape.n + 1) * (smaller(shape.m, shape.n) + 64);
    if (large)
        return smaller(kinds, 5);
    if (test_device_compiles_slowly())
        return 1;
    return clamped((test_device_is_cuda() ? 40000000 : 4000000) / work, 1,
                   (work < 30000 ? 2 : 1) * kinds + (kinds == 1));
}

static void try_shape(matrix_shape shape, optgpu_type type, unsigned kinds, bool large, uint64_t *seed,
                      void (*check)(trial *)) {
    matrix_kind order[KIND_COUNT] = {UNIFORM};
    int count = 0;
    for (matrix_kind kind = UNIFORM; kind < KIND_COUNT; kind++) {
        if (kinds & ONLY(kind)) {
            const uint64_t place = random_bits(seed) % (uint64_t)(count + 1);
            order[count++] = order[place];
            order[place] = kind;
        }
    }
    REQUIRE(count > 0);
    const int64_t first_layout = (int64_t)(random_bits(seed) % 2), trials = trial_count(shape, count, large);
    for (int64_t i = 0; i < trials; i++) {
        const bool by_rows = (first_layout + i % count + i / count) % 2;
        trial t = {.m = shape.m,
                   .n = shape.n,
                   .kind = order[i % count],
                   .type = type,
                   .layout = by_rows ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR,
                   .seed = *seed + (uint64_t)i};
        t.roundoff = by_type(&t, DBL_EPSILON, (double)FLT_EPSILON) / 2;
        t.largest = by_type(&t, DBL_MAX, (double)FLT_MAX);
        check(&t);
        release_dense();
    }
}

/* The largest shapes take the types in turn. A slow device meets fewer shapes, and few of them in fp64. */
static bool is_left_out(matrix_shape shape, int64_t position, int turn, optgpu_type type) {
    const bool slow = test_device_compiles_slowly();
    if (slow && (shape.m * shape.n * smaller(shape.m, shape.n) > 5000000 || position % 3 == 2))
        return true;
    if (!test_device_has_fp64())
        return type == OPTGPU_F64;
    if (slow)
        return (position % 3 == 1 && shape.m < 256) != (type == OPTGPU_F64);
    return !test_device_is_cuda() && shape.m * shape.n > 300000 &&
           (position + turn) % 2 == (type == OPTGPU_F64);
}

void run_trials(const matrix_shape *shapes, orientation way, unsigned kinds, void (*check)(trial *)) {
    const unsigned large_kinds =
        ONLY(UNIFORM) | ONLY(ILL_CONDITIONED) | ONLY(LOW_RANK) | ONLY(GRADED_BOTH) | ONLY(NEAR_OVERFLOW);
    const bool large = shapes == cuda_shapes;
    if (large && !test_device_is_cuda())
        SKIP("only CUDA is quick enough");
    memset(worst, 0, sizeof worst);
    uint64_t seed = kinds + way;
    for (const matrix_shape *shape = shapes; shape->m >= 0; shape++) {
        const bool square = shape->m == shape->n;
        const int turns = square || way == NOT_WIDE ? 1 : way == BOTH_WAYS ? 2 : 0;
        for (int choice = 0; choice < 2 * turns; choice++) {
            const optgpu_type type = choice % 2 ? OPTGPU_F64 : OPTGPU_F32;
            if (!is_left_out(*shape, shape - shapes, choice / 2, type))
                try_shape(choice / 2 ? (matrix_shape){shape->n, shape->m} : *shape, type,
                          large ? kinds & large_kinds : kinds, large, &seed, check);
        }
    }
    for (int i = 0; i < MOST_MEASURES && worst[i].what && getenv("OPTGPU_TEST_VERBOSE"); i++)
        printf("    worst %s: %.3g (%s)\n", worst[i].what, worst[i].ratio, worst[i].where);
}
