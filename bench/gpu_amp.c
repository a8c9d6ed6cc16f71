/* The calls of optgpu/amp.h on device arrays of an NVIDIA GPU, as shares of the bandwidth of a copy. */
#include "check.h"
#include "random.h"
#include "spot_work.h"
#include "timing.h"

#define BYTES (INT64_C(1) << 31)

enum { PATTERN = 1 << 20, SMALL_COUNT = 1000 };

static const int64_t ELEMENT_BYTES[] = {
    [OPTGPU_F64] = 8, [OPTGPU_F32] = 4, [OPTGPU_F16] = 2, [OPTGPU_BF16] = 2};

typedef struct {
    optgpu_context *ctx;
    optgpu_type type, to;
    int64_t n;
    char *x, *y;
    double norm;
} amp_work;

static void do_nothing(void *work) { (void)work; }

static void copy(void *user) {
    const amp_work *work = user;
    check(optgpu_copy(work->ctx, work->y, work->x, work->n * ELEMENT_BYTES[work->type]));
    check(optgpu_synchronize(work->ctx));
}

static void check_overflow(void *user) {
    const amp_work *work = user;
    int overflow = 0;
    check(optgpu_amp_check_overflow(work->ctx, work->type, work->n, work->x, &overflow));
    if (overflow)
        stop("finite values were taken for an overflow");
}

static void unscale(void *user) {
    amp_work *work = user;
    int overflow = 0;
    check(optgpu_amp_unscale(work->ctx, work->type, work->n, work->x, 1024, work->y, &overflow, &work->norm));
}

static void clip(void *user) {
    amp_work *work = user;
    check(optgpu_amp_clip_norm(work->ctx, work->type, work->n, work->y, OPTGPU_AMP_DEFAULT_MAX_NORM,
                               &work->norm));
}

static void convert(void *user) {
    const amp_work *work = user;
    check(optgpu_amp_convert(work->ctx, work->type, work->to, work->n, work->x, work->y));
    check(optgpu_synchronize(work->ctx));
}

static void fill(const amp_work *work) {
    static double pattern[PATTERN];
    uint64_t seed = 1;
    for (int i = 0; i < PATTERN; i++)
        pattern[i] = random_normal(&seed);
    check(optgpu_amp_convert(work->ctx, OPTGPU_F64, work->type, PATTERN, pattern, work->x));
    for (int64_t filled = PATTERN * ELEMENT_BYTES[work->type]; filled < BYTES; filled *= 2)
        check(optgpu_copy(work->ctx, work->x + filled, work->x, filled));
}

static double bandwidth(action reset, action run, amp_work work, int64_t bytes_per_element) {
    return (double)(work.n * bytes_per_element) / median_seconds(reset, run, &work);
}

static void print_row(amp_work work, const char *name, double of_copy) {
    const int64_t in = ELEMENT_BYTES[work.type], unscaled = in == 8 ? 8 : 4;
    work.n = BYTES / in;
    fill(&work);
    amp_work unaligned = work, small = work;
    unaligned.x += in;
    unaligned.n--;
    small.n = SMALL_COUNT;
    printf("%-5s %6.0f%%", name, 100 * bandwidth(do_nothing, check_overflow, work, in) / of_copy);
    printf(" %7.0f%%", 100 * bandwidth(do_nothing, unscale, work, in + unscaled) / of_copy);
    printf(" %9.0f%%", 100 * bandwidth(do_nothing, unscale, unaligned, in + unscaled) / of_copy);
    printf(" %5.0f%%", 100 * bandwidth(copy, clip, work, 3 * in) / of_copy);
    for (work.to = OPTGPU_F64; work.to <= OPTGPU_BF16; work.to++)
        printf(" %7.0f%%", 100 * bandwidth(do_nothing, convert, work, in + ELEMENT_BYTES[work.to]) / of_copy);
    printf(" %9.0f us\n", 1e6 * median_seconds(do_nothing, unscale, &small));
}

int main(void) {
    static const char *const names[] = {"fp64", "fp32", "fp16", "bf16"};
    amp_work work = {.ctx = open_cuda(), .type = OPTGPU_F64, .n = BYTES / 8};
    if (!work.ctx)
        return 0;
    check(optgpu_malloc(work.ctx, BYTES, (void **)&work.x));
    check(optgpu_malloc(work.ctx, 4 * BYTES, (void **)&work.y));
    fill(&work);
    const double of_copy = bandwidth(do_nothing, copy, work, 16);
    printf("2 GiB of input; bytes read and written, as a share of a copy's %.0f GB/s\n", of_copy / 1e9);
    printf("        check  unscale  unaligned   clip  to fp64  to fp32  to fp16  to bf16  unscale %d\n",
           SMALL_COUNT);
    for (work.type = OPTGPU_F64; work.type <= OPTGPU_BF16; work.type++)
        print_row(work, names[work.type], of_copy);
    optgpu_context_destroy(work.ctx);
    return 0;
}
