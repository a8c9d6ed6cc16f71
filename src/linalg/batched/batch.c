#include "linalg/batched/batch.h"

/* Some eight sweeps, in which an entry of A and of V takes four for each column that it meets. */
enum { JACOBI_FACTOR = 32 };

matrix_batch optgpu_packed_cholesky(int routine, optgpu_type type, int n, void *a, void *b, int32_t *info,
                                    int64_t count) {
    return (matrix_batch){.type = type,
                          .shape = {.routine = routine, .m = n, .n = n, .k = routine == POTRS},
                          .count = count,
                          .arrays = {[ITEM_A] = matrix_operand("a", a, n, (int64_t)n * n),
                                     [ITEM_B] = matrix_operand("b", b, n, n),
                                     [ITEM_INFO] = vector_operand("info", info, 1, 1)}};
}

matrix_batch optgpu_batch_slice(const matrix_batch *batch, int64_t first, int64_t count) {
    matrix_batch slice = *batch;
    slice.count = count;
    for (int which = 0; which < ITEM_ARRAYS; which++)
        if (slice.arrays[which].base)
            slice.arrays[which].base += first * slice.arrays[which].stride * array_element_bytes(batch, which);
    return slice;
}

batch_arguments optgpu_batch_arguments(const matrix_batch *batch) {
    batch_arguments args = {.count = batch->count,
                            .shape = batch->shape,
                            .max_sweeps = batch->max_sweeps,
                            .tolerance = (float)batch->tolerance};
    for (int which = 0; which < ITEM_ARRAYS; which++) {
        const operand *array = &batch->arrays[which];
        args.arrays[which] = (batch_view){integer_address(array->base), array->ld, array->stride};
    }
    return args;
}

double optgpu_item_multiplications(item_shape shape) {
    const double entries = (double)shape.m * shape.n, side = lesser(shape.m, shape.n);
    return entries * (is_solve(shape) ? shape.k : shape.routine == GESVDJ ? JACOBI_FACTOR * side : side / 2);
}
