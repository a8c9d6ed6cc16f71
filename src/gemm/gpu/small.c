/* Shapes the kernel for many small products. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"

/* The kernel is compiled for one shape, which only a large batch repays. */
enum { FEWEST_ITEMS = 2048 };

#define LONGEST_SIDE TUNE("SMALL", 32)

static int64_t local_sums(const product *p, int which) {
    const matrix_shape shape = optgpu_operand_shape(p, which);
    return (shape.rows | 1) * shape.columns;
}

static int64_t sums_per_item(const product *p) {
    return larger(local_sums(p, OPERAND_A) + local_sums(p, OPERAND_B), local_sums(p, OPERAND_C));
}

static int64_t item_bytes(const product *p) { return sums_per_item(p) * type_bytes(sum_type(p->input)); }

bool optgpu_suits_small_kernel(const gpu_session *gpu, const product *p) {
    return p->count >= FEWEST_ITEMS && larger(larger(p->m, p->n), p->k) <= LONGEST_SIDE &&
           item_bytes(p) <= gpu->description.local_memory_bytes;
}

static bool is_packed(const product *p, int which) {
    const matrix_shape shape = optgpu_operand_shape(p, which);
    const operand *checked = &p->operands[which];
    return !checked->is_table && (checked->ld == shape.rows || shape.columns == 1) &&
           checked->stride == shape.rows * shape.columns;
}

/* As few threads as can each take at most `most` lines, with the lines shared out evenly. */
static int64_t lines_each(int64_t lines, int64_t most) { return divide_up(lines, divide_up(lines, most)); }

optgpu_status optgpu_queue_small(gpu_session *gpu, const product *p) {
    const int64_t rows_each = lines_each(p->m, TUNE("SR", 4)), columns_each = lines_each(p->n, TUNE("SC", 4));
    const int64_t team = divide_up(p->m, rows_each) * divide_up(p->n, columns_each);
    const int64_t threads = larger(TUNE("ST", 128), round_up(team, 32));
    const int64_t room = smaller(TUNE("SB", 24) * KIB, gpu->description.local_memory_bytes);
    const int64_t items = clamped(room / item_bytes(p), 1, threads / team);
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/small.h", p, (int)threads);
    launch.resident_groups = TUNE("SG", p->input == OPTGPU_F64 ? 512 : 768) / threads;
const struct {
        const char *name;
        int64_t value;
    } definitions[] = {{"M", p->m},
                       {"N", p->n},
                       {"K", p->k},
                       {"A_TRANSPOSED", p->transposes_a},
                       {"B_TRANSPOSED", p->transposes_b},
                       {"A_PACKED", is_packed(p, OPERAND_A)},
                       {"B_PACKED", is_packed(p, OPERAND_B)},
                       {"C_PACKED", is_packed(p, OPERAND_C)},
                       {"ROWS_EACH", rows_each},
                       {"COLUMNS_EACH", columns_each},
                       {"ITEMS", items},
                       {"LOCAL_SUMS", items * sums_per_item(p)}};
    for (int i = 0; i < COUNT_OF(definitions); i++)
        optgpu_builtin_define(&launch.kernel, definitions[i].name, definitions[i].value);
    return optgpu_launch(gpu, &launch, p->output, divide_up(p->count, items));
}
