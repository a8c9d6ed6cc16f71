/* The fused fit kernel: a team of threads runs a fit to its end, and the Jacobian is never stored.
 * It follows head.h and the model's generated functions, quick_* and careful_*. */
#include "optim/iteration/results.h"
#include "optim/kernel/inputs.h"
#include "optim/kernel/team.h"

#define N PARAMETERS
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)

/* Runs `step` for each of this thread's points. All threads make the loop's turns together. */
#define FOR_EACH_TURN(inputs, unrolled, step) \
    do { \
        point_index turn = 0; \
        UNROLL_BY(unrolled) \
        for (; turn < (inputs)->points / TEAM; turn++) \
            step; \
        if (team_lane() < (inputs)->points % TEAM) \
            step; \
    } while (0)

/* Zero times anything that is not finite is NaN, so `probe` stays 0 on valid data. */
INLINE void survey_point(const fit_inputs *inputs, point_index turn, real *probe, real *largest) {
    real point[WEIGHT + 1];
    point[WEIGHT] = 1;
    read_point(inputs, turn, point);
#pragma unroll
    for (int k = 0; k < INPUTS; k++)
        if (!is_checked_in_staging(k))
            *probe += 0 * point[k];
    *largest = real_max(*largest, fabs(point[OBSERVED] * point[WEIGHT]));
}

INLINE void begin(fit_progress *fit, const fit_inputs *inputs, bool valid, LOCAL real *scratch) {
    real probe = 0, largest = 0;
    FOR_EACH_TURN(inputs, POINT_UNROLL, survey_point(inputs, turn, &probe, &largest));
    largest = team_max(probe == 0 ? real_min(largest, REAL_MAX) : INFINITY, scratch);
    fit_begin(N, fit, inputs->points, WEIGHTED, valid && is_finite(largest), largest);
}

INLINE void sum_point(const fit_inputs *inputs, point_index turn, const quick_terms *terms, real *sums) {
    real point[INPUTS], row[N + 1];
    read_point(inputs, turn, point);
    quick_row(terms, point, row);
    UNROLL
    for (int j = 0; j <= N; j++) {
        UNROLL
        for (int i = 0; i <= j; i++)
            sums[AT(i, j)] += row[i] * row[j];
    }
}

INLINE void evaluate_quickly(fit_progress *fit, const fit_inputs *inputs) {
    quick_terms terms;
    real factors[N], sums[SYSTEM_SIZE(N)];
    quick_hoist(fit->trial, &terms, factors);
    fill_reals(SYSTEM_SIZE(N), sums, 0);
    FOR_EACH_TURN(inputs, POINT_UNROLL, sum_point(inputs, turn, &terms, sums));
    UNROLL
    for (int entry = 0; entry < SYSTEM_SIZE(N); entry++)
        sums[entry] = neighbours_sum(sums[entry]);
    sums_apply_factors(N, sums, factors);
    copy_reals(SYSTEM_SIZE(N), fit->tried, sums);
}

INLINE void evaluate_carefully(fit_progress *fit, const fit_inputs *inputs) {
    careful_terms terms;
    real factors[N], cost = 0;
    careful_hoist(fit->trial, &terms, factors);
    fill_reals(SYSTEM_SIZE(N), fit->tried, 0);
    KEEP_ROLLED
    for (point_index turn = 0; turn * TEAM + team_lane() < inputs->points; turn++) {
        real point[WEIGHT + 1];
        point[WEIGHT] = 1;
        read_point(inputs, turn, point);
        point[WEIGHT] *= fit->unit;
        careful_row(&terms, point, fit->row);
        UNROLL_IN_KERNEL
        for (int j = 0; j < N; j++)
            fit->row[j] *= factors[j];
        cost += fit->row[N] * fit->row[N];
        triangle_add_row(N, fit->tried, fit->row);
    }
    if (NEIGHBOURS > 1)
        neighbours_merge_triangles(fit);
    fit->tried[AT(N, N)] = neighbours_sum(cost);
}

/* Threads that are in step evaluate together, whether or not their own fit asked, so every exchange is
 * uniform. Fits that want care wait until no neighbour wants speed, and then share the slow passes. */
INLINE void iterate(fit_progress *fit, const fit_inputs *inputs, const fit_settings *settings,
                    LOCAL real *scratch) {
    while (any_in_step(fit->state == FIT_RUNNING)) {
        const bool running = fit->state == FIT_RUNNING;
        const bool careful = !any_in_step(running && !fit->careful);
        if (careful)
            evaluate_carefully(fit, inputs);
        else
            evaluate_quickly(fit, inputs);
        if (TEAM_IS_GROUP)
            group_combine(fit, careful, scratch);
        if (running && fit->careful == careful)
            fit_advance(N, fit, settings);
    }
}

#define OPTIONAL_POINTER(type, address) ((address) ? GLOBAL_POINTER(type, address) : 0)

INLINE void report(fit_progress *fit, const fit_arguments *arguments, int64_t points, int64_t index) {
    if (fit->state != FIT_CONVERGED) {
        GLOBAL failure_tally *tally = GLOBAL_POINTER(failure_tally, arguments->tally);
        atomic_add_int(&tally->count, 1);
        atomic_min_int(&tally->first, (int)index * FAILURE_STATES + fit->state);
        if (fit->state == FIT_INVALID_DATA && arguments->refuses_invalid_data)
            return;
    }
    fit_outputs outputs;
    outputs.parameters = GLOBAL_POINTER(real, arguments->parameters);
    outputs.states = OPTIONAL_POINTER(int, arguments->states);
    outputs.iterations = OPTIONAL_POINTER(int, arguments->iterations);
    outputs.ranks = OPTIONAL_POINTER(int, arguments->ranks);
    outputs.costs = OPTIONAL_POINTER(real, arguments->costs);
    outputs.errors = OPTIONAL_POINTER(real, arguments->errors);
    fit_store(N, fit, points, WEIGHTED, &outputs, index);
}

KERNEL(GROUP_THREADS) void fit_batch(const fit_arguments arguments) {
    LOCAL_ARRAY real staged[STAGED_POINTS ? STAGED_REALS : 1];
    LOCAL_ARRAY real scratch[TEAM_SCRATCH];
    LOCAL_ARRAY int staging_flag[1];
    const int64_t first = group_index() * GROUP_FITS;
    const int fits = arguments.fits - first < GROUP_FITS ? (int)(arguments.fits - first) : GROUP_FITS;
    /* A team beyond the last fit computes along on its data, and writes nothing. */
    const int team = (int)((unsigned)thread_in_group() / TEAM);
    const int member = team < fits ? team : fits - 1;

    fit_progress fit;
    UNROLL
    for (int j = 0; j < N; j++)
        fit.trial[j] = GLOBAL_POINTER(const real, arguments.parameters)[(first + member) * N + j];
    fit_inputs inputs;
    bool valid = open_inputs(&arguments, first, fits, member, team_lane(), staged, &inputs);
    if (STAGED_POINTS)
        valid = group_all(valid, staging_flag);
    begin(&fit, &inputs, valid, scratch);
    if (team >= fits)
        fit.state = FIT_CONVERGED;
    iterate(&fit, &inputs, &arguments.settings, scratch);
    if (team < fits && team_lane() == 0)
        report(&fit, &arguments, inputs.points, first + member);
}
