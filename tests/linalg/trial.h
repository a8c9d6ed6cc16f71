/* Running a check over shapes, kinds of matrix, types and layouts, and judging the errors that it finds. */
#ifndef TESTS_LINALG_TRIAL_H
#define TESTS_LINALG_TRIAL_H

#include "linalg/dense.h"

typedef enum {
    UNIFORM,
    CONDITION_100,
    ILL_CONDITIONED,
    TWO_CLUSTERS,
    LOW_RANK,
    ALL_ZERO,
    ALL_ONES,
    ZERO_COLUMNS,
    TWIN_COLUMNS,
    GRADED_ROWS,
    GRADED_COLUMNS,
    GRADED_BOTH,
    SCALED_UP,
    SCALED_DOWN,
    NEAR_OVERFLOW,
    NEAR_UNDERFLOW,
    KAHAN,
    HILBERT,
    VANDERMONDE,
    DIAGONAL,
    KIND_COUNT
} matrix_kind;

#define ONLY(kind) (1U << (kind))
#define EVERY_KIND (ONLY(KIND_COUNT) - 1)
#define KNOWN_SPECTRA (ONLY(CONDITION_100) | ONLY(ILL_CONDITIONED) | ONLY(TWO_CLUSTERS))
#define DEFICIENT_KINDS \
    (ONLY(LOW_RANK) | ONLY(ALL_ZERO) | ONLY(ALL_ONES) | ONLY(ZERO_COLUMNS) | ONLY(TWIN_COLUMNS))
#define SCALED_KINDS (ONLY(SCALED_UP) | ONLY(SCALED_DOWN) | ONLY(NEAR_OVERFLOW) | ONLY(NEAR_UNDERFLOW))

typedef struct {
    int64_t m, n;
    matrix_kind kind;
    optgpu_type type;
    optgpu_layout layout;
    double roundoff, largest; /* of the type */
    uint64_t seed;
    char latest_call[64];
} trial;

/* Lists have m >= n. */
typedef struct {
    int64_t m, n;
} matrix_shape;
#define SHAPES(...) ((const matrix_shape[]){__VA_ARGS__, {-1, -1}})

/* The last list is empty except on CUDA; a sweep of it skips the test. */
extern const matrix_shape *const small_shapes, *const block_shapes, *const thin_shapes, *const very_tall_shapes,
                                                                                            *const cuda_shapes;

typedef enum { SQUARE_ONLY, NOT_WIDE, BOTH_WAYS } orientation;

/* Small shapes meet every kind in both types and layouts, and larger ones a seeded sample. */
void run_trials(const matrix_shape *shapes, orientation way, unsigned kinds, void (*check)(trial *));

int64_t draw_below(trial *t, int64_t limit);
static inline double by_type(const trial *t, double fp64, double fp32) {
    return t->type == OPTGPU_F64 ? fp64 : fp32;
}

/* A failure's message starts with the trial and its latest call. */
#define EXPECT(t, condition, ...) ((condition) ? CHECK(true) : fail_trial(t, __FILE__, __LINE__, __VA_ARGS__))
bool fail_trial(const trial *t, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* LAPACK's criterion: error / (size * roundoff) is below 30. */
#define EXPECT_RATIO(t, what, error, size) expect_ratio(t, what, error, (double)(size), __FILE__, __LINE__)
void expect_ratio(const trial *t, const char *what, double error, double size, const char *file, int line);

/* LAPACK's ratios divide by the long side, and so forgive too much in a thin matrix. There, errors are also
 * held to a size that does not grow. */
enum { THIN_SIZE = 16 };
static inline bool is_thin(dense a) { return a.rows >= 256 && a.rows >= 4 * a.columns; }
void expect_orthonormal(const trial *t, dense q, int64_t size);

#endif
