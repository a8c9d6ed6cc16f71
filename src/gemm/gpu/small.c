/* Shapes the kernel for many small products. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"

enum { LONGEST_SIDE = 128, MOST_LINES_EACH = 4, USUAL_GROUP = 128, RESIDENT_THREADS = 1024 };

#define MOST_LOCAL_BYTES (24 * KIB)

static int64_t sum_bytes(const product *p) { return type_bytes(sum_type(p->input)); }
static int64_t pack_of(const product *p) { return PACK_BYTES / sum_bytes(p); }

/* Columns of an odd number of packs spread over the banks of local memory. */
static int64_t pitch_of(const product *p, int which) {
    const int64_t rows = optgpu_operand_shape(p, which).rows;
    return rows % (2 * pack_of(p)) == 0 ? rows + pack_of(p) : rows;
}

static int64_t local_sums(const product *p, int which) {
    return pitch_of(p, which) * optgpu_operand_shape(p, which).columns;
}

static int64_t sums_per_item(const product *p) {
    return larger(local_sums(p, OPERAND_A) + local_sums(p, OPERAND_B), local_sums(p, OPERAND_C));
}

/* For aligning B, and for the lines past the last item's edge. */
static int64_t spare_sums(const product *p) {
    return pack_of(p) + MOST_LINES_EACH * larger(pitch_of(p, OPERAND_A), pitch_of(p, OPERAND_B));
}

/* As few threads as can each take at most `most` lines, with the lines shared out evenly. */
static int64_t lines_each(int64_t lines, int64_t most) { return divide_up(lines, divide_up(lines, most)); }

/* One load of local memory gives a pack of rows, if the columns are aligned for it. */
static int64_t rows_each(const product *p) {
    return lines_each(p->m, p->m % 2 == 0 ? pack_of(p) : MOST_LINES_EACH);
}
static int64_t columns_each(const product *p) { return lines_each(p->n, MOST_LINES_EACH); }
static int64_t team_of(const product *p) {
    return divide_up(p->m, rows_each(p)) * divide_up(p->n, columns_each(p));
}
static int64_t threads_of(const product *p) { return larger(USUAL_GROUP, round_up(team_of(p), 32)); }

static int64_t room_for_items(const device_description *device, const product *p) {
    return smaller(MOST_LOCAL_BYTES, device->local_memory_bytes) / sum_bytes(p) - spare_sums(p);
}

bool optgpu_fits_small_kernel(const device_description *device, const product *p) {
    return larger(larger(p->m, p->n), p->k) <= LONGEST_SIDE &&
           threads_of(p) <= smaller(device->largest_group, RESIDENT_THREADS) &&
           sums_per_item(p) <= room_for_items(device, p);
}

static int form_of(const product *p, int which, int64_t items) {
    const matrix_shape shape = optgpu_operand_shape(p, which);
    const operand *checked = &p->operands[which];
    if (checked->is_table)
        return FORM_TABLE;
    if ((checked->ld != shape.rows && shape.columns > 1) || checked->stride != shape.rows * shape.columns)
        return FORM_GAPS;
    const bool is_aligned = (uintptr_t)checked->base % (uintptr_t)(pack_of(p) * element_bytes(p, which)) == 0;
    return is_aligned && items * checked->stride % pack_of(p) == 0 ? FORM_ALIGNED : FORM_PACKED;
}

optgpu_status optgpu_queue_small(gpu_session *gpu, const product *p) {
    const int64_t threads = threads_of(p);
    int64_t items = smaller(room_for_items(&gpu->description, p) / sums_per_item(p), threads / team_of(p));
    /* Then each group's items begin at a whole pack. */
    if (items >= 2 * pack_of(p) && (p->m * p->k | p->k * p->n | p->m * p->n) % pack_of(p) != 0)
        items -= items % pack_of(p);
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/small.h", p, (int)threads);
    launch.resident_groups = RESIDENT_THREADS / threads;
    const struct {
        const char *name;
        int64_t value;
    } definitions[] = {{"M", p->m},
                       {"N", p->n},
                       {"K", p->k},
                       {"A_TRANSPOSED", p->transposes_a},
                       {"B_TRANSPOSED", p->transposes_b},
                       {"PACK", pack_of(p)},
                       {"A_FORM", form_of(p, OPERAND_A, items)},
                       {"B_FORM", form_of(p, OPERAND_B, items)},
                       {"C_FORM", form_of(p, OPERAND_C, items)},
                       {"A_PITCH", pitch_of(p, OPERAND_A)},
                       {"B_PITCH", pitch_of(p, OPERAND_B)},
                       {"C_PITCH", pitch_of(p, OPERAND_C)},
                       {"ROWS_EACH", rows_each(p)},
                       {"COLUMNS_EACH", columns_each(p)},
                       {"ITEMS", items},
                       {"LOCAL_SUMS", items * sums_per_item(p) + spare_sums(p)}};
    for (int i = 0; i < COUNT_OF(definitions); i++)
        optgpu_builtin_define(&launch.kernel, definitions[i].name, definitions[i].value);
    return optgpu_launch(gpu, &launch, p->output, divide_up(p->count, items));
}
