/* The CPU's forms of the kernels that work on rows. */
#ifndef OPTGPU_NN_CPU_H
#define OPTGPU_NN_CPU_H

#include "core/isa.h"

#include <stdint.h>

#include "nn/kernel/arguments.h"

typedef struct {
    void (*layer_norm)(const layer_norm_arguments *args, int64_t format, int64_t row);
    void (*softmax)(const softmax_arguments *args, int64_t format, int64_t row);
} row_functions;

#define DECLARE_ROW_FUNCTIONS(isa) extern const row_functions optgpu_row_functions_f32_##isa;
CPU_ISAS(DECLARE_ROW_FUNCTIONS)

/* With fewer elements in all, one thread does every row. */
enum { FEWEST_ELEMENTS_FOR_THREADS = 1 << 16 };

static inline const row_functions *best_row_functions(void) {
#define ROW_FUNCTIONS_OF(isa) &optgpu_row_functions_f32_##isa,
    static const row_functions *const variants[CPU_ISA_COUNT] = { CPU_ISAS(ROW_FUNCTIONS_OF) };
    return variants[optgpu_best_isa()];
}

#endif
