/* Convolution as a product of patches and filters, by blocks of output positions, taps and filters. */
#include "optgpu/nn.h"

#include "gemm/run.h"
#include "nn/kernel/gather_patches.h"
#include "nn/kernel/place_outputs.h"
#include "nn/layer.h"

enum { X, WEIGHT, BIAS, Y };

/* Patches with a multiple of POSITIONS_UNIT rows keep the tensor cores' loads aligned. */
enum { MOST_BLOCK_TAPS = 8192, MOST_BLOCK_FILTERS = 4096, POSITIONS_UNIT = 64 };

#define GPU_WORKSPACE (256 * MIB)
#define CPU_WORKSPACE (8 * MIB)

typedef struct {
    optgpu_type type;
    int64_t channels, filters, taps, pixels; /* the taps of a filter, and the pixels of its output */
    conv_axis down, across;
} convolution;

typedef struct {
    int64_t first_position, positions, first_filter, filters;
    void *patches, *sums;
} output_block;

static optgpu_status convolve_block(gpu_session *gpu, const composed_call *call, const output_block *block) {
    const convolution *work = call->details;
    const call_array *arrays = call->arrays;
    const int64_t bytes = type_bytes(work->type), ld = round_up(block->positions, POSITIONS_UNIT);
    const int64_t image = block->first_position / work->pixels,
                  first_pixel = block->first_position % work->pixels;
    for (int64_t tap = 0; tap < work->taps; tap += MOST_BLOCK_TAPS) {
        const int64_t taps = smaller(MOST_BLOCK_TAPS, work->taps - tap);
        TRY(run_gather_patches(gpu,
                               (gather_patches_arguments){
                                   .count = ld * divide_up(taps, TAPS_IN_RUN),
                                   .x = integer_address(arrays[X].at.base + image * arrays[X].at.ld * bytes),
                                   .element_bytes = bytes,
                                   .channels = work->channels,
                                   .down = work->down,
                                   .across = work->across,
                                   .first_pixel = first_pixel,
                                   .positions = block->positions,
                                   .first_tap = tap,
                                   .taps = taps,
                                   .patches = integer_address(block->patches),
                                   .ld = ld}));
        const char *weight = arrays[WEIGHT].at.base + (block->first_filter * work->taps + tap) * bytes;
        TRY(optgpu_multiply_in_layer(gpu,
                                     (product){.input = work->type,
                                               .output = OPTGPU_F32,
                                               .m = ld,
                                               .n = block->filters,
                                               .k = taps,
                                               .count = 1,
                                               .alpha = 1,
                                               .beta = tap > 0,
                                               .operands = {matrix_operand("patches", block->patches, ld, 0),
                                                            matrix_operand("weight", weight, work->taps, 0),
                                                            matrix_operand("sums", block->sums, ld, 0)}}));
    }
    const char *bias = arrays[BIAS].at.base;
    const int64_t offset = image * arrays[Y].at.ld + block->first_filter * work->pixels;
    return run_place_outputs(
        gpu, (place_outputs_arguments){.count = block->positions * divide_up(block->filters, FILTERS_IN_RUN),
                                       .sums = integer_address(block->sums),
                                       .ld = ld,
                                       .positions = block->positions,
                                       .filters = block->filters,
                                       .y = integer_address(arrays[Y].at.base + offset * bytes),
                                       .bias = bias ? integer_address(bias + block->first_filter * bytes) : 0,
                                       .format = format_of(work->type),
                                       .first_pixel = first_pixel,
                                       .pixels = work->pixels,
                                       .image_step = arrays[Y].at.ld});
}

static optgpu_status convolve(gpu_session *gpu, const composed_call *call) {
    const convolution *work = call->details;
    const int64_t positions = call->items * work->pixels,
                  filters = even_part(work->filters, MOST_BLOCK_FILTERS);
    const int64_t patch_bytes = smaller(work->taps, MOST_BLOCK_TAPS) * type_bytes(work->type);
    const int64_t unit_bytes = POSITIONS_UNIT * (patch_bytes + filters * type_bytes(OPTGPU_F32));
    const int64_t most_units = larger(workspace_limit(gpu, GPU_WORKSPACE, CPU_WORKSPACE) / unit_bytes, 1);
    const int64_t units = even_part(divide_up(positions, POSITIONS_UNIT), most_units),
                  each = units * POSITIONS_UNIT;
    output_block block = {0};
    TRY(optgpu_take_workspace(gpu, units * unit_bytes, &block.patches));
    block.sums = (char *)block.patches + each * patch_bytes;
    optgpu_status status = OPTGPU_OK;
    for (; block.first_position < positions && status == OPTGPU_OK; block.first_position += each) {
        block.positions = smaller(each, positions - block.first_position);
        for (block.first_filter = 0; block.first_filter < work->filters && status == OPTGPU_OK;
             block.first_filter += filters) {
            block.filters = smaller(filters, work->filters - block.first_filter);
            status = convolve_block(gpu, call, &block);
        }
    }
    optgpu_return_workspace(gpu, block.patches);
    return status;
}

/* The kernels count in ints. */
static optgpu_status check_size(const char *name, const char *suffix, int64_t value, int64_t least_allowed) {
    if (value < least_allowed || value > INT32_MAX)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s%s is %" PRId64 ", but must be from %" PRId64 " to 2^31 - 1",
                    name, suffix, value, least_allowed);
    return OPTGPU_OK;
}

/* `suffix` ends the names of the axis's arguments. */
static optgpu_status make_axis(const char *name, const char *suffix, int64_t length, int64_t filter,
                               int64_t stride, int64_t padding, int64_t dilation, conv_axis *axis) {
    TRY(check_size(name, "", length, 1));
    TRY(check_size("filter", suffix, filter, 1));
    TRY(check_size("stride", suffix, stride, 1));
    TRY(check_size("padding", suffix, padding, 0));
    TRY(check_size("dilation", suffix, dilation, 1));
    const int64_t padded = length + 2 * padding, span = dilation * (filter - 1) + 1;
    TRY(check_size(name, " with its padding", padded, 1));
    if (span > padded)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "filter%s and dilation%s span %" PRId64
                    " elements, but %s with its padding is only %" PRId64,
                    suffix, suffix, span, name, padded);
    *axis =
        (conv_axis){(int)length,  (int)((padded - span) / stride + 1), (int)filter, (int)stride, (int)padding,
                    (int)dilation};
    return OPTGPU_OK;
}

optgpu_status optgpu_conv_output_length(int64_t length, int64_t filter, int64_t stride, int64_t padding,
                                        int64_t dilation, int64_t *outputs) {
    REQUIRE_POINTER(outputs);
    conv_axis axis;
    TRY(make_axis("length", "", length, filter, stride, padding, dilation, &axis));
    *outputs = axis.outputs;
    return OPTGPU_OK;
}

optgpu_status optgpu_conv2d(optgpu_context *ctx, optgpu_type type, int64_t batch, int64_t channels, int64_t h,
                            int64_t w, int64_t filters, int64_t filter_h, int64_t filter_w, int64_t stride_h,
                            int64_t stride_w, int64_t padding_h, int64_t padding_w, int64_t dilation_h,
                            int64_t dilation_w, const void *x, const void *weight, const void *bias, void *y) {
    TRY(check_layer(ctx, type));
    REQUIRE_NOT_NEGATIVE(batch);
    TRY(check_size("channels", "", channels, 1));
    TRY(check_size("filters", "", filters, 0));
    convolution work = {.type = type, .channels = channels, .filters = filters};
    TRY(make_axis("h", "_h", h, filter_h, stride_h, padding_h, dilation_h, &work.down));
    TRY(make_axis("w", "_w", w, filter_w, stride_w, padding_w, dilation_w, &work.across));
    work.taps = saturated_product(channels, filter_h * filter_w);
    work.pixels = (int64_t)work.down.outputs * work.across.outputs;
    TRY(check_size("h * w", "", h * w, 1));
    TRY(check_size("out_h * out_w", "", work.pixels, 1));
    TRY(check_size("channels * filter_h * filter_w", "", work.taps, 1));
    if (batch == 0 || filters == 0)
        return OPTGPU_OK;
    const double outputs = (double)batch * (double)(filters * work.pixels);
    composed_call call = {
        .arrays = {[X] = item_array("x", type, x, channels * h * w, batch, false),
                   [WEIGHT] = shared_array("weight", type, weight, filters * work.taps, false),
                   [BIAS] = shared_array("bias", type, bias, filters, true),
                   [Y] = item_array("y", type, y, filters * work.pixels, batch, true)},
        .items = batch,
        .suits_gpu = work.taps >= SHORTEST_SIDE_FOR_GPU && outputs * (double)work.taps >= LEAST_GAIN_FOR_GPU,
        .compute = convolve,
        .details = &work};
    return optgpu_run_composed(ctx, &call);
}
