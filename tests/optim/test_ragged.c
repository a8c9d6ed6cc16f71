/* Fits of different lengths, missing points, and their residuals. */
#include "random.h"
#include "support/batch.h"

static void check_residuals(const batch *b, int64_t index) {
    const assessment found = batch_assess(b, index);
    for (int64_t i = 0; i < (b->lengths ? b->lengths[index] : b->points); i++) {
        const double got = b->residuals[index * b->points + i], wanted = found.residuals[i];
        REQUIRE(isnan(wanted) ? isnan(got) : fabs(got - wanted) <= BY_TYPE(b->type, 1e-13, 1e-5));
    }
}

/* The points of a decay come in a random order, so that any first ones determine it. */
static batch ragged_decays(optgpu_type type, int64_t fits, int64_t points, bool shares_x, uint64_t *seed) {
    batch b = batch_open(test_context(), type, "a*exp(-b*x)+c", "a,b,c", fits, points);
    b.lengths = TEST_ARRAY(int64_t, fits);
    b.residuals = TEST_ARRAY(double, fits *points);
    b.shares_x = shares_x;
    for (int64_t index = 0; index < fits; index++) {
        b.lengths[index] = 12 + (int64_t)(random_bits(seed) % (uint64_t)(points - 11));
        const double shift = shares_x ? 0 : random_between(seed, 0, 0.05);
        for (int64_t i = 0; i < points; i++)
            b.x[index * points + i] = fmod(0.618034 * (double)i, 1) + shift;
        batch_simulate(&b, index, VALUES(random_between(seed, 4, 6), 4, 1), 0.05, VALUES(4, 3, 0), seed);
    }
    return b;
}

TEST(each_fit_of_a_ragged_batch_uses_its_own_points) {
    const struct {
        optgpu_type type;
        int64_t fits, points;
    } sizes[] = {{OPTGPU_F32, 1, 40}, {OPTGPU_F32, 70, 40}, {OPTGPU_F32, 30000, 37}, {OPTGPU_F64, 9, 3000}};
    uint64_t seed = 81;
    for (int trial = 0; trial < 2 * COUNT_OF(sizes); trial++) {
        const int i = trial / 2;
        batch b = ragged_decays(sizes[i].type, sizes[i].fits, sizes[i].points, trial % 2, &seed);
        b.device_arrays = trial % 2 ? (unsigned)random_bits(&seed) & ALL_ON_DEVICE : i == 1 ? ALL_ON_DEVICE : 0;
        REQUIRE_OK(batch_run(&b));
        for (int64_t index = 0; index < b.fits; index++)
            REQUIRE(b.freedoms[index] == b.lengths[index] - 3);
        for (int64_t index = b.fits - 1; index >= 0 && check_minimum(&b, index); index -= 1 + b.fits / 300)
            check_residuals(&b, index);
        batch_close(&b);
    }
}

TEST(a_short_or_bad_fit_in_a_ragged_batch_marks_only_itself) {
    uint64_t seed = 82;
    batch b = ragged_decays(OPTGPU_F32, 70, 40, true, &seed);
    for (int64_t index = 0; index < b.fits; index++)
        b.lengths[index] = smaller(b.lengths[index], 39);
    b.lengths[5] = 2;
    b.lengths[6] = b.lengths[69] = 0;
    b.lengths[7] = 40;
    b.x[39] = (double)NAN;
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED,
                "4 of 70 fits did not converge; the first has index 5: the number of points is 2");
    for (int64_t index = 0; index < b.fits; index++)
        CHECK_EQUAL(b.states[index], (index >= 5 && index <= 7) || index == 69 ? OPTGPU_STATE_INVALID_DATA : 0);
    memset(b.lengths, 0, (size_t)b.fits * sizeof *b.lengths);
    CHECK_FAILS(batch_run(&b), OPTGPU_NOT_CONVERGED, "70 of 70 fits");
    batch_close(&b);
}

TEST(bad_offsets_are_refused) {
    const struct {
        int64_t offsets[3];
        const char *message;
    } faults[] = {{{-1, 2, 4}, "offsets[0] is -1"},
                  {{0, 3, 2}, "go from 3 to 2 at index 1"},
                  {{0, 2, 7}, "from 2 to 7 at index 1, but a fit has from 0 to `points`, which is 4"},
                  {{INT64_MAX - 4, INT64_MAX - 2, INT64_MAX}, "larger than any memory"}};
    optgpu_model *model = parse_or_abandon("m", "m");
    optgpu_fit *fit = NULL;
    double means[2] = {7, 7};
    REQUIRE_OK(optgpu_fit_create(&fit, test_context(), model, OPTGPU_F64));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, means, 1));
    for (int i = 0; i < COUNT_OF(faults); i++) {
        REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OFFSETS, faults[i].offsets, 0));
        CHECK_FAILS(optgpu_fit_run(fit, 2, 4, means), OPTGPU_INVALID_ARGUMENT, faults[i].message);
    }
    CHECK(means[0] == 7 && means[1] == 7);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
}

/* Returns the points that are left of each fit. A missing point's other values may be anything. */
static int64_t *punch_holes(batch *b, uint64_t *seed) {
    int64_t *left = TEST_ARRAY(int64_t, b->fits);
    b->x[4] = (double)NAN;
    for (int64_t at = 0; at < b->fits * b->points; at++) {
        const uint64_t kind = at % b->points < 3 ? 2 : random_bits(seed) % 12;
        b->y[at] = kind == 0 ? (double)NAN : kind == 1 ? (double)INFINITY : b->y[at];
        b->sigma[at] = kind == 0 ? 0 : kind == 1 ? (double)NAN : 0.5;
        left[at / b->points] += kind > 1 && at % b->points != 4;
    }
    return left;
}

TEST(missing_points_are_skipped_on_request) {
    const int64_t sizes[][2] = {{40, 40}, {7000, 40}, {1, 40000}};
    uint64_t seed = 83;
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        batch b = batch_of_decays(test_context(), OPTGPU_F32, sizes[i][0], sizes[i][1]);
        b.weighted = true;
        b.residuals = TEST_ARRAY(double, b.fits *b.points);
        const int64_t *left = punch_holes(&b, &seed);
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_SKIP_MISSING, 1));
        REQUIRE_OK(batch_run(&b));
        for (int64_t index = 0; index < b.fits && check_minimum(&b, index); index += 1 + b.fits / 100) {
            CHECK_EQUAL(b.freedoms[index], left[index] - 3);
            check_residuals(&b, index);
        }
        batch_close(&b);
    }
}

TEST(skipping_excuses_only_nan) {
    batch b = batch_of_decays(test_context(), OPTGPU_F32, 1, 40);
    b.weighted = true;
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_SKIP_MISSING, 1));
    b.y[1] = (double)NAN;
    b.sigma[1] = b.sigma[8] = 0;
    CHECK_FAILS(batch_run(&b), OPTGPU_INVALID_DATA, "sigma is not positive in data row 9");
    b.sigma[8] = 1;
    b.y[9] = (double)INFINITY;
    CHECK_FAILS(batch_run(&b), OPTGPU_INVALID_DATA, "observed is not finite in data row 10");
    for (int i = 3; i < b.points; i++)
        b.x[i] = (double)NAN;
    CHECK_FAILS(batch_run(&b), OPTGPU_INVALID_DATA, "points that are not missing is 2");
    batch_close(&b);
}
