#include "core/vector_math.h"

#include "nn/cpu.h"
#include "nn/kernel/reals.h"

#include <float.h>

#define NAME_FOR(isa) optgpu_row_functions_f32_##isa
#define VARIANT_NAME(isa) NAME_FOR(isa)

/* libmvec is slow from here down, and the weights are below the normal floats. */
#define LOWEST_EXPONENT (-87.0F)

enum { STRETCH = 512 };

INLINE int64_t format_bytes(int64_t format) { return format == FORMAT_F32 ? 4 : 2; }

/* Doubles hold the mean finely enough, and the square of any float. */
INLINE void normalize_row(const layer_norm_arguments *given, int64_t format, int64_t row) {
    const layer_norm_arguments args = *given;
    const int64_t x = args.x + row * args.ldx * format_bytes(format),
                  y = args.y + row * args.ldy * format_bytes(format);
    double mean = 0, squares = 0;
#pragma omp simd reduction(+ : mean)
    for (int64_t i = 0; i < args.width; i++)
        mean += (double)load_real(x, format, i);
    mean /= (double)args.width;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < args.width; i++) {
        const double distance = (double)load_real(x, format, i) - mean;
        squares += distance * distance;
    }
    const double root = (double)args.root_of_epsilon;
    const double factor = squares == 0 ? 0 : 1 / sqrt(squares / (double)args.width + root * root);
    for (int64_t first = 0; first < args.width; first += STRETCH) {
        const int64_t length = smaller(STRETCH, args.width - first);
        float results[STRETCH];
        for (int64_t i = 0; i < length; i++)
            results[i] = (float)(((double)load_real(x, format, first + i) - mean) * factor);
        for (int64_t i = 0; args.weight && i < length; i++)
            results[i] *= load_real(args.weight, format, first + i);
        for (int64_t i = 0; args.bias && i < length; i++)
            results[i] += load_real(args.bias, format, first + i);
        for (int64_t i = 0; i < length; i++)
            store_real(y, format, first + i, results[i]);
    }
}

INLINE void weigh_row(const softmax_arguments *args, int64_t format, int64_t row) {
    const int64_t own_slot = args->first + row % args->queries,
                  slot = row / args->queries * args->slots + own_slot;
    const int64_t seen = smaller(args->keys, own_slot + args->reach + 1);
    const int64_t weights = args->weights + slot * args->ld * format_bytes(format);
    const float *scores = PLAIN_POINTER(const float, args->scores) + slot * args->ld;
    running_softmax *state = PLAIN_POINTER(running_softmax, args->states) + slot;
    const running_softmax before = args->is_first_block ? (running_softmax){-FLT_MAX, 0} : *state;
    float largest = before.largest, total = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t key = 0; key < seen; key++)
        largest = scores[key] > largest ? scores[key] : largest;
#pragma omp simd reduction(+ : total)
    for (int64_t key = 0; key < seen; key++) {
        const float exponent = scores[key] - largest;
        const bool vanishes = exponent < LOWEST_EXPONENT;
        store_real(weights, format, key, expf(vanishes ? 0 : exponent) * (vanishes ? 0.0F : 1.0F));
        total += load_real(weights, format, key);
    }
    for (int64_t key = seen; key < args->keys; key++)
        store_real(weights, format, key, 0);
    const float fading = expf(before.largest - largest);
    float *sums = PLAIN_POINTER(float, args->sums) + slot * args->head_size;
    for (int64_t i = 0; i < (args->is_first_block ? 0 : args->head_size); i++)
        sums[i] *= fading;
    *state = (running_softmax){largest, before.total * fading + total};
}

/* A constant format lets the loops be vectorised. */
#define FOR_ITS_FORMAT(function) \
    (format == FORMAT_F32   ? function(args, FORMAT_F32, row) \
     : format == FORMAT_F16 ? function(args, FORMAT_F16, row) \
                            : function(args, FORMAT_BF16, row))

static void layer_norm(const layer_norm_arguments *args, int64_t format, int64_t row) {
    FOR_ITS_FORMAT(normalize_row);
}
static void softmax(const softmax_arguments *args, int64_t format, int64_t row) { FOR_ITS_FORMAT(weigh_row); }

const row_functions VARIANT_NAME(VARIANT_ISA) = {layer_norm, softmax};
