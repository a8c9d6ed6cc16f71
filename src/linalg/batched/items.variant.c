/* Adapts the arithmetic of the batched factorizations to the host, where a team is one thread. */
#include "core/host_prelude.h"

#include "linalg/batched/cpu.h"

#include <stddef.h>

#define LANES 1
#define SQUADS 1
#define ROUTINE (t->shape.routine)
#define WORK
#define LOCAL
#define PLAIN_POINTER(type, address) ((type *)(intptr_t)(address)) // NOLINT(performance-no-int-to-ptr)
#define READ_ONLY_AT(pointer) (*(pointer))
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define INDEPENDENT PRAGMA(omp simd)
#define SUMMING(...) PRAGMA(omp simd reduction(+ : __VA_ARGS__))
#define work_barrier() (void)0
#define any_in_group(condition, vote) (condition)
#define subgroup_read_xor(value, mask) (value)
#define subgroup_read_xor_int(value, mask) (value)

INLINE real inverse_root(real x) { return 1 / sqrt(x); }

#include "linalg/batched/kernel/item.h"

void VARIANT(optgpu_run_items)(const batch_arguments *args, void *work, int64_t begin, int64_t end) {
    const batch_arguments own = *args;
    const team alone = {own.shape, work, NULL, 0, 0};
    for (int64_t item = begin; item < end; item++)
        run_item(&alone, &own, item);
}
