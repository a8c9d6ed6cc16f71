#include "optgpu/hints.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/route.h"
#include "gemm/gpu/xmx.h"
#include "gemm/run.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_SIDE ((int64_t)1 << 57)

/* What cuBLAS's fastest tensor-core kernels load at once. */
enum { CUBLAS_LOAD_BYTES = 16 };

typedef struct {
    int hints;
    int64_t padded[3];
} advice;

static void pad(const gpu_session *gpu, const product *p, advice *given) {
    const bool is_xmx = optgpu_xmx_takes(&gpu->description, p->input);
    const int64_t k_unit = divide_up(is_xmx ? XMX_WORD_BYTES : CUBLAS_LOAD_BYTES, type_bytes(p->input));
    const int64_t unit = is_xmx ? XMX_RUN : k_unit;
    given->padded[0] = round_up(p->m, unit);
    given->padded[1] = round_up(p->n, unit);
    given->padded[2] = round_up(p->k, k_unit);
    if (p->m % unit != 0 || p->n % unit != 0 || p->k % k_unit != 0)
        given->hints |= OPTGPU_HINT_PAD;
}

static advice advise_on(const gpu_session *gpu, const product *p) {
    const matrix_tile tile = gpu->description.matrix_tiles[p->input];
    const bool is_general = gpu->backend && optgpu_is_general_product(gpu, p);
    advice given = {0, {p->m, p->n, p->k}};
    if (gpu->backend && gain_from_gpu(p) < LEAST_GAIN_FOR_GPU)
        given.hints |= OPTGPU_HINT_TOO_SMALL_FOR_GPU;
    if (is_general && gpu->backend == &optgpu_cuda_backend && !optgpu_cublas_is_available(gpu))
        given.hints |= OPTGPU_HINT_NO_CUBLAS;
    /* The layout decides which of m and n meets which side of the tile. */
    if (tile.k == 0)
        given.hints |= OPTGPU_HINT_TYPE_NOT_ON_MATRIX_UNITS;
    else if (!is_general || smaller(p->m, p->n) < larger(tile.m, tile.n) || p->k < tile.k)
        given.hints |= OPTGPU_HINT_TOO_SMALL_FOR_MATRIX_UNITS;
    else if (!(given.hints & OPTGPU_HINT_NO_CUBLAS))
        pad(gpu, p, &given);
    return given;
}

static optgpu_status advise(const char *device, optgpu_type input, int64_t m, int64_t n, int64_t k,
                            int64_t count, advice *given) {
    product p;
    TRY(optgpu_start_gemm(&p, input, sum_type(input), OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_NO_TRANS));
    TRY(optgpu_check_sizes(m, n, k));
    REQUIRE_NOT_NEGATIVE(count);
    if (larger(larger(m, n), k) > LONGEST_SIDE)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "m, n or k is %" PRId64 ", which no memory can hold",
                    larger(larger(m, n), k));
    p.m = m;
    p.n = n;
    p.k = k;
    p.count = count;
    gpu_session gpu = {0};
    TRY(optgpu_find_multiplier(device, input, &gpu));
    if (gpu.backend)
        TRY(optgpu_session_check_type(&gpu, input));
    *given = advise_on(&gpu, &p);
    return OPTGPU_OK;
}

optgpu_status optgpu_gemm_hints(const char *device, optgpu_type input, int64_t m, int64_t n, int64_t k,
                                int64_t count, int *hints, int64_t *padded) {
    REQUIRE_POINTER(hints);
    advice given;
    TRY(advise(device, input, m, n, k, count, &given));
    *hints = given.hints;
    if (padded)
        memcpy(padded, given.padded, sizeof given.padded);
    return OPTGPU_OK;
}

optgpu_status optgpu_gemm_hints_text(const char *device, optgpu_type input, int64_t m, int64_t n, int64_t k,
                                     int64_t count, char *text, int64_t capacity) {
    REQUIRE_POINTER(text);
    advice given;
    TRY(advise(device, input, m, n, k, count, &given));
    char padding[OPTGPU_DEVICE_TEXT_BYTES], all[OPTGPU_HINTS_TEXT_BYTES] = "", *end = all;
    snprintf(padding, sizeof padding,
             "Pad m, n and k with zeros to %" PRId64 ", %" PRId64 " and %" PRId64
             ", leading dimensions too, for wider loads.\n",
             given.padded[0], given.padded[1], given.padded[2]);
    /* In the order of their bits. */
    const char *const sentences[] = {
        padding, "The shape is too small to gain much from the matrix units.\n",
        "It is too small to repay moving host arrays to the GPU; \"auto\" would leave them on the CPU.\n",
        "The device offers no matrix units for this type.\n",
        "cuBLAS was not found, so a slower kernel is used; install it, or set OPTGPU_CUBLAS to its path.\n"};
    for (int bit = 0; bit < COUNT_OF(sentences); bit++)
        if (given.hints >> bit & 1)
            end = stpcpy(end, sentences[bit]);
    return optgpu_give_text(all, text, capacity);
}
