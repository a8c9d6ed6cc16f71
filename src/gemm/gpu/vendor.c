#include "gemm/gpu/vendor.h"

#include "core/error.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/launch.h"
#include "gemm/gpu/repack.h"

enum { PANEL_COLUMNS = 128, MOST_PANELS = 8 };
enum { FAST_ALIGNMENT = 16, PLACE_TILE = 32, RESIDENT_GROUPS = 4, SHORTEST_SIDE_TO_REPACK = 512 };

/* The scratch of one call. */
typedef struct {
    void *blocks[OPERAND_C + 1];
} scratch;

static bool is_aligned(const product *p, int which) {
    const operand *checked = &p->operands[which];
    const int64_t steps = (checked->ld | optgpu_operand_shape(p, which).rows) * element_bytes(p, which);
    return ((uintptr_t)checked->base | (uintptr_t)steps) % FAST_ALIGNMENT == 0;
}

/* The fast kernels for narrow types need aligned columns, and for int8 columns that run along k. */
static bool gains_from_repacking(const product *p) {
    const bool is_fast =
        is_aligned(p, OPERAND_A) && is_aligned(p, OPERAND_B) &&
        (p->input != OPTGPU_I8 || (p->transposes_a && !p->transposes_b && is_aligned(p, OPERAND_C)));
    return !is_fast && type_bytes(p->input) <= 2 && p->count == 1 && !p->operands[OPERAND_A].is_table &&
           smaller(smaller(p->m, p->n), p->k) >= SHORTEST_SIDE_TO_REPACK;
}

static optgpu_status repack_inputs(gpu_session *gpu, product *p, scratch *room) {
    TRY(optgpu_repack_input(gpu, p, OPERAND_A, &room->blocks[OPERAND_A]));
    TRY(optgpu_repack_input(gpu, p, OPERAND_B, &room->blocks[OPERAND_B]));
    p->k = round_up(p->k, REPACK_TILE);
    p->transposes_a = true;
    p->transposes_b = false;
    return OPTGPU_OK;
}

/* Panels of columns that end at the diagonal cover the upper triangle with little more than half the work. */
static optgpu_status multiply_upper_panels(gpu_session *gpu, const product *p, bool *done) {
    const int64_t width = round_up(divide_up(p->n, MOST_PANELS), PANEL_COLUMNS);
    const bool repays_calls = multiplications_per_item(p) * (double)p->count >= 0x1p33 &&
                              p->n >= (p->input <= OPTGPU_F32 ? 512 : 2048);
    for (int64_t first = 0, end = 0; first < p->n && (first == 0 || *done); first = end) {
        end = repays_calls && first + 2 * width <= round_up(p->n, PANEL_COLUMNS) ? smaller(first + width, p->n)
                                                                                 : p->n;
        const product columns = optgpu_product_slice(p, AXIS_N, first, end - first);
        const product panel = optgpu_product_slice(&columns, AXIS_M, 0, end);
        *done = false;
        TRY(optgpu_cublas_multiply(gpu, &panel, done));
    }
    return OPTGPU_OK;
}

static optgpu_status place_sums(gpu_session *gpu, const product *p, const operand *sums) {
    const product placed = of_sums(p);
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/place.h", &placed, USUAL_THREADS);
    optgpu_builtin_define(&launch.kernel, "TILE", PLACE_TILE);
    launch.args.b = optgpu_operand_view(sums, false);
    launch.resident_groups = RESIDENT_GROUPS;
    return optgpu_launch(gpu, &launch, p->output,
                         divide_up(p->m, PLACE_TILE) * divide_up(p->n, PLACE_TILE) * p->count);
}

/* cuBLAS computes the bare sums of `bare`, which are then scaled and stored as `p` says. */
static optgpu_status multiply_and_place(gpu_session *gpu, const product *p, product bare, scratch *room,
                                        bool *done) {
    bare.alpha = 1;
    bare.beta = 0;
    bare.output = sum_type(p->input);
    bare.part = PART_UPPER;
    TRY(optgpu_pool_take(&gpu->pool, p->count * bare.m * bare.n * type_bytes(bare.output),
                         &room->blocks[OPERAND_C]));
    bare.operands[OPERAND_C] = matrix_operand("sums", room->blocks[OPERAND_C], bare.m, bare.m * bare.n);
    TRY((p->is_symmetric && !bare.is_symmetric ? multiply_upper_panels : optgpu_cublas_multiply)(gpu, &bare,
                                                                                                 done));
    return *done ? place_sums(gpu, p, &bare.operands[OPERAND_C]) : OPTGPU_OK;
}

/* cuBLAS's SYRK does not split k, so on a narrower matrix it leaves much of the GPU idle. */
static bool suits_syrk(const product *p) {
    return p->count == 1 && p->input <= OPTGPU_F32 && p->n >= (p->input == OPTGPU_F64 ? 2048 : 6144);
}

static optgpu_status multiply(gpu_session *gpu, const product *p, scratch *room, bool *done) {
    product given = *p;
    /* cuBLAS scales int8 sums in fp32. */
    bool needs_placing =
        p->is_symmetric ? p->part == PART_WHOLE : p->input == OPTGPU_I8 && (p->alpha != 1 || p->beta != 0);
    if (p->is_symmetric && !suits_syrk(p)) {
        given.is_symmetric = false;
        given.operands[OPERAND_B] = p->operands[OPERAND_A];
        given.transposes_b = !p->transposes_a;
        needs_placing = true;
    }
    if (gains_from_repacking(&given)) {
        TRY(repack_inputs(gpu, &given, room));
        needs_placing |= !is_aligned(p, OPERAND_C);
        if (needs_placing) {
            given.m = round_up(p->m, REPACK_TILE);
            given.n = round_up(p->n, REPACK_TILE);
        }
    }
    if (!needs_placing)
        return optgpu_cublas_multiply(gpu, &given, done);
    return p->operands[OPERAND_A].is_table ? OPTGPU_OK : multiply_and_place(gpu, p, given, room, done);
}

optgpu_status optgpu_queue_on_vendor_blas(gpu_session *gpu, const product *p, bool *done) {
    if (!optgpu_cublas_is_available(gpu))
        return OPTGPU_OK;
    scratch room = {{NULL}};
    const optgpu_status status = multiply(gpu, p, &room, done);
    for (int which = 0; which <= OPERAND_C; which++)
        optgpu_pool_give_back(&gpu->pool, room.blocks[which]);
    /* The library's own kernels need no scratch for most products. */
    return status == OPTGPU_OUT_OF_MEMORY && !*done ? OPTGPU_OK : status;
}
