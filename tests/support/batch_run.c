/* Hands a batch to the library in its type, layout and memory, and takes the results back. */
#include "spot_data.h"
#include "support/batch.h"

enum { GUARD_BYTES = 64, GUARD = 0xa5, FIRST_OFFSET = 3 };
enum { VARIABLE = -1, PARAMETERS = -2 };

typedef struct {
    void *original; /* NULL if the batch has no such array */
    bool is_input;
    int key;
    int64_t columns;
    int integer_bytes; /* 0 for reals */
    bool shared;
    bool per_point;

    int64_t rows, stride, bytes;
    const int64_t *offsets;
    unsigned char *host;
    void *bound;
} marshalled;

static void convert(const batch *b, const marshalled *array, bool to_library) {
    for (int64_t row = 0; row < array->rows; row++) {
        const int64_t first = array->offsets ? array->offsets[row] : row * array->stride;
        for (int64_t i = 0; i < (array->offsets ? b->lengths[row] : array->columns); i++) {
            double *value = (double *)array->original + row * array->columns + i;
            if (to_library)
                set_real_at(b->type, array->host, first + i, *value);
            else
                *value = real_at(b->type, array->host, first + i);
        }
    }
}

static void marshal(const batch *b, marshalled *array, const int64_t *offsets, bool on_device) {
    array->rows = array->shared ? 1 : b->fits;
    array->offsets = array->per_point && !array->shared ? offsets : NULL;
    array->stride = array->columns + (array->is_input && !array->integer_bytes ? b->padding : 0);
    const int64_t elements = array->offsets ? offsets[b->fits] : array->rows * array->stride;
    array->bytes = elements * (array->integer_bytes ? array->integer_bytes : type_bytes(b->type));
    array->bound = array->host = test_memory(array->bytes + GUARD_BYTES);
    memset(array->host + array->bytes, GUARD, GUARD_BYTES);
    if (array->integer_bytes) {
        memcpy(array->host, array->original, (size_t)array->bytes);
    } else {
        for (int64_t i = 0; i < elements; i++)
            set_real_at(b->type, array->host, i, (double)NAN);
        convert(b, array, true);
    }
    if (on_device) {
        REQUIRE_OK(optgpu_malloc(test_context(), array->bytes + GUARD_BYTES, &array->bound));
        REQUIRE_OK(optgpu_copy(test_context(), array->bound, array->host, array->bytes + GUARD_BYTES));
    }
}

static void unmarshal(const batch *b, const marshalled *array) {
    if (array->bound != array->host) {
        REQUIRE_OK(optgpu_copy(test_context(), array->host, array->bound, array->bytes + GUARD_BYTES));
        REQUIRE_OK(optgpu_free(test_context(), array->bound));
    }
    for (int i = 0; i < GUARD_BYTES; i++)
        REQUIRE(array->host[array->bytes + i] == GUARD);
    for (int64_t i = 0; array->offsets && i < FIRST_OFFSET; i++)
        REQUIRE(isnan(real_at(b->type, array->host, i)));
    if (array->integer_bytes)
        memcpy(array->original, array->host, (size_t)array->bytes);
    else
        convert(b, array, false);
}

static void bind(const batch *b, const marshalled *array) {
    const int64_t stride = array->shared ? 0 : array->stride;
    if (array->key == VARIABLE && b->model->variable_count > 0)
        REQUIRE_OK(optgpu_fit_set_variable(b->fit, "x", array->bound, stride));
    else if (array->key >= 0 && array->is_input)
        REQUIRE_OK(optgpu_fit_set_input(b->fit, (optgpu_input)array->key, array->bound, stride));
    else if (array->key >= 0)
        REQUIRE_OK(optgpu_fit_set_output(b->fit, (optgpu_output)array->key, array->bound));
}

static int64_t *offsets_of(const batch *b) {
    int64_t *offsets = TEST_ARRAY(int64_t, b->fits + 1);
    offsets[0] = FIRST_OFFSET;
    for (int64_t index = 0; index < b->fits; index++)
        offsets[index + 1] = offsets[index] + b->lengths[index];
    return offsets;
}

optgpu_status batch_run(batch *b) {
    if (b->type == OPTGPU_F64 && b->ctx == test_context())
        skip_without_fp64();
    int64_t *offsets = b->lengths ? offsets_of(b) : NULL;
    const int64_t n = b->n;
    marshalled arrays[] = {{b->x, true, VARIABLE, b->points, .shared = b->shares_x, .per_point = true},
                           {b->y, true, OPTGPU_IN_OBSERVED, b->points, .per_point = true},
                           {b->weighted ? b->sigma : NULL, true, OPTGPU_IN_SIGMA, b->points,
                            .shared = b->shares_sigma, .per_point = true},
                           {b->parameters, .key = PARAMETERS, n},
                           {b->costs, .key = OPTGPU_OUT_COST, 1},
                           {b->errors, .key = OPTGPU_OUT_STDERR, n},
                           {b->states, .key = OPTGPU_OUT_STATE, 1, sizeof(int32_t)},
                           {b->iterations, .key = OPTGPU_OUT_ITERATIONS, 1, sizeof(int32_t)},
                           {b->ranks, .key = OPTGPU_OUT_RANK, 1, sizeof(int32_t)},
                           {b->covariances, .key = OPTGPU_OUT_COVARIANCE, n * n},
                           {b->parameter_states, .key = OPTGPU_OUT_PARAMETER_STATE, n, sizeof(int32_t)},
                           {b->freedoms, .key = OPTGPU_OUT_FREEDOM, 1, sizeof(int64_t)},
                           {b->residuals, .key = OPTGPU_OUT_RESIDUALS, b->points, .per_point = true},
                           {b->lower, true, OPTGPU_IN_LOWER, n, .shared = b->shares_box},
                           {b->upper, true, OPTGPU_IN_UPPER, n, .shared = b->shares_box},
                           {b->fixed, true, OPTGPU_IN_FIXED, n, sizeof(int32_t), .shared = b->shares_box},
                           {offsets, true, OPTGPU_IN_OFFSETS, b->fits + 1, sizeof(int64_t), .shared = true}};
    for (int k = 0; k < COUNT_OF(arrays); k++) {
        if (arrays[k].original)
            marshal(b, &arrays[k], offsets, b->device_arrays >> k & 1);
        bind(b, &arrays[k]);
    }
    REQUIRE_OK(optgpu_fit_set_int(b->fit, OPTGPU_LOSS, b->loss));
    REQUIRE_OK(optgpu_fit_set_real(b->fit, OPTGPU_ROBUST_SCALE, b->loss_scale));
    const optgpu_status status = optgpu_fit_run(b->fit, b->fits, b->points, arrays[3].bound);
    for (int k = 0; k < COUNT_OF(arrays); k++)
        if (arrays[k].original)
            unmarshal(b, &arrays[k]);
    return status;
}
