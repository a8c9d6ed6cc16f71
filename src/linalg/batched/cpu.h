/* The items of a batch on one thread of the CPU. */
#ifndef OPTGPU_LINALG_BATCHED_CPU_H
#define OPTGPU_LINALG_BATCHED_CPU_H

#include "core/isa.h"

#include <stdint.h>

#include "linalg/batched/kernel/shape.h"

/* Computes the items [begin, end) of host arrays, one after another in the same work area. */
typedef void item_runner(const batch_arguments *args, void *work, int64_t begin, int64_t end);

#define DECLARE_ITEM_RUNNERS(isa) item_runner optgpu_run_items_f64_##isa, optgpu_run_items_f32_##isa;
CPU_ISAS(DECLARE_ITEM_RUNNERS)

#endif
