/* Batches that fill a GPU: teams take fits from a queue, and a kernel for plain steps may get them first. */
#include "random.h"
#include "support/batch.h"

/* A prime, so that each copy of a fit has other neighbours. */
enum { DISTINCT_FITS = 211, POINTS = 19 };

typedef struct {
    optgpu_type type;
    int team;
    bool on_device, weighted, ragged, bounded;
    optgpu_loss loss;
} setting;

/* More than the device's teams can hold at once. */
static int64_t many_fits(int team) { return test_device_compiles_slowly() ? 15001 : 20001 + 200000 / team; }

static void spoil(batch *b, int64_t index) {
    double *start = b->parameters + index * b->n;
    if (index % 3 == 1) {
        start[0] *= 0.1;
        start[1] *= 3;
    }
    if (index % 7 == 2 && b->loss == OPTGPU_LOSS_SQUARES) {
        const double too_small_to_square = BY_TYPE(b->type, 1e-120, 1e-12);
        for (int64_t i = index * POINTS; i < (index + 1) * POINTS; i++)
            b->y[i] *= too_small_to_square;
        start[0] *= too_small_to_square;
        start[2] *= too_small_to_square;
    }
}

/* Of each distinct fit there are many copies. A third need damping, and some the careful evaluation. */
static batch uneven_batch(optgpu_context *ctx, setting s, int64_t fits) {
    batch distinct = batch_of_decays(ctx, s.type, DISTINCT_FITS, POINTS);
    batch b = batch_open(ctx, s.type, "a*exp(-b*x)+c", "a,b,c", fits, POINTS);
    b.weighted = s.weighted;
    b.shares_sigma = false;
    b.loss = distinct.loss = s.loss;
    b.loss_scale = 2;
    b.lengths = s.ragged ? TEST_ARRAY(int64_t, fits) : NULL;
    if (s.bounded)
        batch_add_box(&b);
    for (int64_t index = 0; index < DISTINCT_FITS; index++)
        spoil(&distinct, index);
    for (int64_t index = 0; index < fits; index++) {
        const int64_t original = index % DISTINCT_FITS;
        memcpy(b.y + index * POINTS, distinct.y + original * POINTS, POINTS * sizeof *b.y);
        memcpy(b.parameters + index * b.n, distinct.parameters + original * b.n, (size_t)b.n * sizeof *b.y);
        for (int64_t i = 0; i < POINTS; i++)
            b.sigma[index * POINTS + i] = 0.05 + 0.001 * (double)((original + i) % 11);
        if (s.ragged)
            b.lengths[index] = POINTS - original % 5;
        if (s.bounded)
            b.lower[index * b.n + 1] = 0.5;
    }
    batch_close(&distinct);
    return b;
}

static void check_copies_are_equal(const batch *b) {
    for (int64_t at = DISTINCT_FITS * (int64_t)b->n; at < b->fits * b->n; at++) {
        const int64_t index = at / b->n, original = index % DISTINCT_FITS, first = original * b->n + at % b->n;
        if (!CHECK_EQUAL(b->states[index], b->states[original]) ||
            !CHECK_EQUAL(b->iterations[index], b->iterations[original]) ||
            !CHECK_EQUAL(b->parameters[at], b->parameters[first]) ||
            !CHECK_EQUAL(b->errors[at], b->errors[first]))
            return;
    }
}

TEST(a_fit_in_a_full_device_is_right_whatever_its_neighbours) {
    skip_without_gpu();
    skip_without_fp64();
    const setting settings[] = {{OPTGPU_F32, 1, .on_device = true, .weighted = true},
                                {OPTGPU_F64, 1, .on_device = true},
                                {OPTGPU_F32, 2, .on_device = true, .ragged = true, .bounded = true},
                                {OPTGPU_F64, 4, .on_device = true, .weighted = true, .loss = OPTGPU_LOSS_HUBER},
                                {OPTGPU_F64, 16, .on_device = true, .weighted = true, .ragged = true},
                                {OPTGPU_F32, 32, .on_device = true},
                                {OPTGPU_F32, 4, .weighted = true}};
    optgpu_context *cpu = open_cpu();
    for (int i = 0; i < (test_device_compiles_slowly() ? 1 : COUNT_OF(settings)); i++) {
        batch b = uneven_batch(test_context(), settings[i], many_fits(settings[i].team));
        batch wanted = uneven_batch(cpu, settings[i], DISTINCT_FITS);
        b.device_arrays = settings[i].on_device ? ALL_ON_DEVICE : 0;
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_THREADS_PER_FIT, settings[i].team));
        REQUIRE_OK(batch_run(&b));
        REQUIRE_OK(batch_run(&wanted));
        check_copies_are_equal(&b);
        b.fits = DISTINCT_FITS;
        check_batches_agree(&b, &wanted);
        batch_close(&b);
        batch_close(&wanted);
    }
    optgpu_context_destroy(cpu);
}

TEST(failures_of_plain_and_of_deferred_fits_are_counted_together) {
    skip_without_gpu();
    batch b = uneven_batch(test_context(), (setting){OPTGPU_F32, .weighted = true}, many_fits(1));
    b.device_arrays = ALL_ON_DEVICE;
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_THREADS_PER_FIT, 1));
    /* Only the careful evaluation may call a start not finite. */
    const int64_t overflowing = 300, invalid = b.fits - 1;
    b.parameters[overflowing * b.n + 1] = -1000;
    b.y[invalid * POINTS] = (double)NAN;
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "2 of ");
    CHECK_EQUAL(optgpu_last_error_index(), overflowing);
    CHECK_EQUAL(b.states[overflowing], OPTGPU_STATE_NOT_FINITE);
    CHECK_EQUAL(b.states[invalid], OPTGPU_STATE_INVALID_DATA);
    CHECK_EQUAL(b.parameters[overflowing * b.n + 1], -1000);
    batch_close(&b);
}

static int64_t kernels_compiled(void) {
    int64_t count = 0;
    REQUIRE_OK(optgpu_context_get_statistic(test_context(), OPTGPU_STAT_KERNELS_COMPILED, &count));
    return count;
}

TEST(the_full_kernel_is_compiled_when_a_fit_first_needs_it) {
    skip_without_gpu();
    batch b = batch_open(test_context(), OPTGPU_F32, "a*x*x*x+b*0.375", "a,b", many_fits(1), POINTS);
    b.device_arrays = ALL_ON_DEVICE;
    uint64_t seed = 5;
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, VALUES(3, 8), 0.01, VALUES(2.5, 9), &seed);
    const int64_t before = kernels_compiled();
    REQUIRE_OK(batch_run(&b));
    CHECK_EQUAL(kernels_compiled() - before, 1);
    batch_simulate(&b, 77, VALUES(3, 8), 0.01, VALUES(0.01, 0.01), &seed);
    for (int64_t index = 0; index < b.fits; index++)
        b.parameters[index * b.n] *= 0.9;
    REQUIRE_OK(batch_run(&b));
    CHECK_EQUAL(kernels_compiled() - before, 2);
    check_minimum(&b, 77);
    batch_close(&b);
}
