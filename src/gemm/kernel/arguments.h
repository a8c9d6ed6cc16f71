/* What the host gives the matrix kernels. Addresses are integers, so that both see one layout. */
#ifndef OPTGPU_GEMM_KERNEL_ARGUMENTS_H
#define OPTGPU_GEMM_KERNEL_ARGUMENTS_H

/* A number in the type of the sums. A device without fp64 cannot even name a double. */
typedef union {
    int64_t room;
#ifdef SUM
    STORED(SUM) value;
#else
    double f64;
    float f32;
    int i32;
#endif
} any_sum;

/* Steps count elements. For a result, row_step is 1. */
typedef struct {
    int64_t address;  /* 0 if it is absent */
    int64_t is_table; /* whether that is where the items' addresses are listed */
    int64_t row_step, column_step, item_step;
} matrix_view;

enum { PART_UPPER = 1, PART_LOWER = 2, PART_WHOLE = PART_UPPER | PART_LOWER };

/* A batch is listed in a table, has gaps, or is one array of elements, perhaps aligned for loads of several. */
enum { FORM_TABLE, FORM_GAPS, FORM_PACKED, FORM_ALIGNED };

/* The largest m and n of a listed_tile, and of the kernels that read a Jacobian once. */
enum { LISTED_SIDE = 64, WIDEST_GRAM = 64 };

/* The XMX kernel fetches runs of words if they are aligned and whole; else single elements. */
enum { XMX_WORD_BYTES = 4, XMX_RUN = 4 };

/* A product of its own. With k == 0 it has no inputs. */
typedef struct {
    int64_t a, b, c;
    int m, n, k, lda, ldb, ldc;
    any_sum alpha, beta;
} listed_tile;

/* C (m x n) = alpha A (m x k) B (k x n) + beta C, for `count` items. */
typedef struct {
    int64_t m, n, k, count;
    matrix_view a, b, c;
    any_sum alpha, beta;

    /* Each stretch of k_per_split has a group of its own. Its sums go to `partials`, packed by item, stretch,
     * column and row, for the kernel in finish.h. */
    int64_t splits, k_per_split, partials;

    /* Only the entries with row <= column of a symmetric product are computed; `part` says where they go. If
     * it has residuals, they are one more row of A and column of B, which m and n do not count. */
    int64_t is_symmetric, part;
    matrix_view residuals, gradient, cost;

    int64_t tiles; /* If not 0, `count` listed_tiles, and of the rest only the views' steps of 1 matter. */
    int64_t k_lanes, column_lanes; /* how vector.h and finish.h deal out their threads */
} product_arguments;

#endif
