/* A step h errs by grain / h through rounding, and through curvature by h / reach if it is forward or by the
 * square of that if it is central. Only central differences show the reach, so they are also taken whenever it
 * is in doubt. */
#include "optim/callback/steps.h"

#include "optim/callback/reals.h"

#include <float.h>
#include <math.h>

enum {
    MOST_RETRIES = 8,
    /* Steps are taken again if others would be this many times more accurate. */
    WORTHWHILE_IMPROVEMENT = 30,
    SMALL_IMPROVEMENT = 2,
    /* A reach is measured again once its parameter's span has changed by this factor. */
    STALE_SPAN = 30,
    /* In multiples of what rounding causes, a bend is visible from the first and certain from the second. */
    VISIBLE_BEND = 8,
    CERTAIN_BEND = 32,
    /* A bend of this many slopes is more than noise makes. */
    EVEN_CHANGE = 32,
    FEWEST_GRAINS_IN_REACH = 64,
    /* How fast the reach grows while no bend shows. */
    REACH_GROWTH = 10000,
    /* How much longer the steps of the test for noise are. */
    NOISE_TEST_STRETCH = 100
};

/* The most that a step may be of its span, and of its parameter or 1. */
#define LONGEST_SHARE 0.05

/* A parameter at 0 has no size to limit the search for its effect. */
#define LONGEST_STEP_FROM_ZERO 1e9

/* From this bend on, the step has passed over whatever the parameter moves. */
#define SATURATED_BEND 0.25

/* An odd function shows no bend between equal steps to both sides of 0, so one is only this share as long. */
#define SHORTER_SIDE 0.6

typedef struct {
    double value, lower, upper;
} position;

static double value_of(const step_plan *plan, int j) { return real_at(plan->job->type, plan->parameters, j); }

static position position_of(const step_plan *plan, int j) {
    const optgpu_type type = plan->job->type;
    const double largest = type == OPTGPU_F64 ? DBL_MAX : (double)FLT_MAX, value = value_of(plan, j);
    const bool *is_blocked = plan->columns[j].is_blocked;
    const double lower = plan->lower ? fmax(real_at(type, plan->lower, j), -largest) : -largest,
                 upper = plan->upper ? fmin(real_at(type, plan->upper, j), largest) : largest;
    return (position){value, is_blocked[0] ? value : lower, is_blocked[1] ? value : upper};
}

static double shifted(const step_plan *plan, position at, double step) {
    const double value = fmin(fmax(at.value + step, at.lower), at.upper);
    return plan->job->type == OPTGPU_F64 ? value : (double)(float)value;
}

static double type_epsilon(const step_plan *plan) {
    return plan->job->type == OPTGPU_F64 ? DBL_EPSILON : (double)FLT_EPSILON;
}

static double least_grain(const step_plan *plan, double value) {
    return fmax(type_epsilon(plan) * fabs(value), plan->job->type == OPTGPU_F64 ? DBL_MIN : (double)FLT_MIN);
}

static double known_reach(const column_steps *column, double value) {
    return column->reach > 0 ? column->reach : value != 0 ? fabs(value) : 1;
}

/* A model that bends has terms as large as its slope times its reach, whether or not its values show them. */
static double ideal_step(const step_plan *plan, const column_steps *column, double value, bool is_central) {
    const double grain = fmax(column->grain, least_grain(plan, value)),
                 reach = fmax(known_reach(column, value), FEWEST_GRAINS_IN_REACH * grain),
                 share = fmax(grain / reach, plan->job->model_precision);
    return fmin(reach * (is_central ? cbrt(share) : sqrt(share)),
                value == 0 ? LONGEST_STEP_FROM_ZERO : LONGEST_SHARE * fmax(fabs(value), 1));
}

/* Without room on both sides, a central difference takes two steps to one. */
static probe ideal_probe(const step_plan *plan, int j, bool is_central) {
    const position at = position_of(plan, j);
    const double step = ideal_step(plan, &plan->columns[j], at.value, is_central), above = at.upper - at.value,
                 below = at.value - at.lower, side = above >= fmin(below, 2 * step) ? 1 : -1,
                 room = side > 0 ? above : below;
    if (!is_central)
        return (probe){shifted(plan, at, side * step), at.value};
    if (fmin(above, below) >= step)
        return (probe){shifted(plan, at, step),
                       shifted(plan, at, step > fabs(at.value) ? -SHORTER_SIDE * step : -step)};
    const double near = shifted(plan, at, side * fmin(step, room / 2)),
                 far = shifted(plan, at, side * 2 * step);
    return near == at.value || near == far ? (probe){far, at.value} : (probe){near, far};
}

static double step_of(probe at, double value) { return fabs(at.near - value); }

static double error_of(probe at, double value, const column_steps *column) {
    const double step = step_of(at, value), bend = step / (2 * known_reach(column, value));
    if (at.far == value)
        return 2 * column->grain / step + bend;
    const bool is_one_sided = (at.far > value) == (at.near > value);
    return (is_one_sided ? 4 : 1) * column->grain / step + bend * bend;
}

static double bend_of(const probe_findings *found) {
    return found->bend < found->slope ? found->bend / found->slope : found->bend > 0 ? 1 : 0;
}

void optgpu_begin_steps(step_plan *plan) {
    for (int j = 0; j < plan->job->model->parameter_count; j++)
        plan->columns[j] = (column_steps){0};
    plan->retries = 0;
    plan->is_central = true;
    plan->stays_central = plan->job->differences == OPTGPU_CENTRAL_DIFFERENCES;
    plan->is_finishing = false;
    plan->noise_test = NOISE_UNTESTED;
}

void optgpu_finish_with_central_steps(step_plan *plan) {
    for (int j = 0; j < plan->job->model->parameter_count && !plan->is_finishing; j++)
        plan->columns[j].is_idle = false;
    plan->is_central = plan->stays_central = plan->is_finishing = true;
}

bool optgpu_order_noise_test(step_plan *plan) {
    const bool is_new = plan->noise_test == NOISE_UNTESTED;
    if (is_new)
        plan->noise_test = NOISE_TEST_ORDERED;
    return is_new;
}

void optgpu_place_probes(step_plan *plan) {
    for (int j = 0; j < plan->job->model->parameter_count; j++) {
        plan->probes[j] = ideal_probe(plan, j, plan->is_central);
        plan->findings[j] = (probe_findings){0};
    }
}

void optgpu_leave_parameters(step_plan *plan) {
    for (int j = 0; j < plan->job->model->parameter_count; j++) {
        column_steps *column = &plan->columns[j];
        column->earlier_step = column->earlier_bend = 0;
        column->is_blocked[0] = column->is_blocked[1] = column->has_overshot = false;
    }
    plan->retries = 0;
}

static bool has_failed(const probe_findings *found) { return found->near_failed > 0 || found->far_failed > 0; }

/* Tries the other side, and once both have failed, a shorter step. */
static void avoid_failure(step_plan *plan, int j, double value) {
    column_steps *column = &plan->columns[j];
    const probe at = plan->probes[j];
    column->is_blocked[at.near > value] |= plan->findings[j].near_failed > 0;
    column->is_blocked[at.far > value] |= plan->findings[j].far_failed > 0 && at.far != value;
    const position room = position_of(plan, j);
    if (room.lower == room.upper) {
        column->is_blocked[0] = column->is_blocked[1] = false;
        column->reach = step_of(at, value) / 2;
        column->grain = 0;
        column->is_curved = column->has_overshot = true;
    }
}

/* A shorter step that bends more, or does nothing, shows that the longer one's bend was noise. */
static bool has_met_noise(const column_steps *column, double step, double bend) {
    return column->earlier_bend > 0 && column->earlier_bend < SATURATED_BEND &&
           step < column->earlier_step / 2 && bend > 2 * column->earlier_bend;
}

static void learn_noise(const step_plan *plan, column_steps *column) {
    column->hidden_grain = column->earlier_bend * column->earlier_step / 2;
    column->grain = fmax(column->grain, column->hidden_grain);
    column->reach = column->earlier_step / cbrt(plan->job->model_precision);
    column->is_curved = false;
    column->earlier_bend = 0;
}

/* For a column of zeros. A step that changes the model evenly to both sides may have passed over a peak, and
 * one that changes nothing may have drowned. Returns whether another is worth trying. */
static bool seek_effect(step_plan *plan, int j, double value) {
    column_steps *column = &plan->columns[j];
    const double step = step_of(plan->probes[j], value), share = cbrt(plan->job->model_precision);
    column->error = 0;
    if (column->is_idle || !plan->is_central)
        return !column->is_idle;
    if (has_met_noise(column, step, 1)) {
        learn_noise(plan, column);
        return true;
    }
    const bool is_even = plan->findings[j].bend > 0;
    column->has_overshot |= is_even;
    column->grain = 0;
    column->reach = is_even ? step / 2 : fmax(step / share, share) / share;
    const double next = step_of(ideal_probe(plan, j, true), value);
    if (plan->retries < MOST_RETRIES && (is_even ? next < step / 2 : next > 2 * step && !column->has_overshot))
        return true;
    *column = (column_steps){.is_idle = true, .is_blocked = {column->is_blocked[0], column->is_blocked[1]}};
    return false;
}

/* Returns the bend, unless rounding explains it. */
static double measure_reach(const step_plan *plan, int j, double value, double span) {
    column_steps *column = &plan->columns[j];
    const double step = step_of(plan->probes[j], value), rounding = column->grain / step,
                 bend = bend_of(&plan->findings[j]), earlier = known_reach(column, value),
                 longest = LONGEST_SHARE * span / cbrt(plan->job->model_precision);
    column->measured_span = span;
    if (has_met_noise(column, step, bend)) {
        learn_noise(plan, column);
        return bend;
    }
    const bool is_visible = bend > VISIBLE_BEND * rounding;
    const double seen = is_visible          ? step / (2 * bend)
                        : column->is_curved ? fmax(earlier, step / (2 * VISIBLE_BEND * rounding))
                                            : earlier * REACH_GROWTH;
    column->reach = fmin(seen, fmax(longest, earlier));
    column->is_curved |= bend > CERTAIN_BEND * rounding;
    column->has_overshot |= is_visible && bend >= SATURATED_BEND;
    column->earlier_step = step;
    column->earlier_bend = is_visible ? bend : 0;
    return column->earlier_bend;
}

static bool is_stale(const column_steps *column, double span) {
    return span > STALE_SPAN * column->measured_span || span < column->measured_span / STALE_SPAN;
}

/* Returns whether it is worth taking again. */
static bool review_column(step_plan *plan, int j, double value, double size) {
    column_steps *column = &plan->columns[j];
    const probe at = plan->probes[j];
    const double precision = plan->job->model_precision, span = size / column->length;
    if (!isfinite(span))
        return seek_effect(plan, j, value);
    if (plan->is_central && plan->retries == 0 && is_stale(column, span)) {
        column->hidden_grain = 0;
        column->is_curved = false;
    }
    column->is_idle = false;
    /* Steps that pass over a peak change the model evenly. What is left of the slope says nothing of the grain.
     */
    const probe_findings *found = &plan->findings[j];
    const double odd_share = found->bend > EVEN_CHANGE * found->slope ? found->slope / found->bend : 1;
    column->grain = fmax(fmax(precision * span * odd_share, column->hidden_grain), least_grain(plan, value));
    const double bend = at.far != value ? measure_reach(plan, j, value, span) : 0,
                 error = fmax(error_of(at, value, column), bend < SATURATED_BEND ? bend * bend : 1);
    column->error = fmin(error, 1);
    const probe better = ideal_probe(plan, j, true);
    if (bend >= SATURATED_BEND && step_of(better, value) < step_of(at, value) / 2)
        return true;
    return error > (plan->is_finishing ? 0 : sqrt(sqrt(precision))) &&
           error > (plan->wants_best_steps ? SMALL_IMPROVEMENT : WORTHWHILE_IMPROVEMENT) *
                       error_of(better, value, column);
}

/* Rounding acts on each parameter's term, even where the terms cancel. The model's precision acts only on the
 * part that can be in its values, which for a time stamp ends where the slope does. */
static double size_with_terms(const step_plan *plan, double size, double largest_term) {
    const double rounding_share = type_epsilon(plan) / plan->job->model_precision;
    for (int j = 0; j < plan->job->model->parameter_count; j++) {
        const double value = value_of(plan, j), length = plan->columns[j].length, term = length * fabs(value),
                     bend = bend_of(&plan->findings[j]),
                     straight = bend > 0 ? length * step_of(plan->probes[j], value) / bend : term;
        if (bend < SATURATED_BEND)
            size = hypot(size, fmax(rounding_share * term, fmin(fmin(term, straight), largest_term)));
    }
    return size;
}

static void stretch_steps(step_plan *plan) {
    for (int j = 0; j < plan->job->model->parameter_count; j++) {
        column_steps *column = &plan->columns[j];
        column->earlier_step = step_of(plan->probes[j], value_of(plan, j));
        column->earlier_bend = bend_of(&plan->findings[j]);
        column->reach = NOISE_TEST_STRETCH * column->earlier_step / cbrt(plan->job->model_precision);
    }
}

/* Curvature would have grown with the step. The rest of the shorter step's bend was noise. */
static void separate_noise(step_plan *plan) {
    for (int j = 0; j < plan->job->model->parameter_count; j++) {
        column_steps *column = &plan->columns[j];
        const double step = step_of(plan->probes[j], value_of(plan, j)), bend = bend_of(&plan->findings[j]);
        if (step > 2 * column->earlier_step && bend < SATURATED_BEND && !has_failed(&plan->findings[j])) {
            const double noise = column->earlier_bend - bend * column->earlier_step / step;
            if (noise > column->earlier_bend / 4)
                column->hidden_grain = fmax(column->hidden_grain, noise * column->earlier_step / 2);
        }
        column->earlier_bend = 0;
    }
}

step_review optgpu_review_steps(step_plan *plan, double size, double largest_term) {
    if (plan->noise_test == NOISE_TEST_ORDERED) {
        stretch_steps(plan);
        plan->noise_test = NOISE_TEST_RUNNING;
        plan->retries = 1;
        return STEPS_CHANGED;
    }
    if (plan->noise_test == NOISE_TEST_RUNNING) {
        separate_noise(plan);
        plan->noise_test = NOISE_TESTED;
    }
    bool wants_retry = false, has_failure = false, has_doubt = false;
    size = size_with_terms(plan, size, largest_term);
    for (int j = 0; j < plan->job->model->parameter_count; j++) {
        column_steps *column = &plan->columns[j];
        const double value = value_of(plan, j);
        if (plan->probes[j].near == value) {
            column->error = 0;
        } else if (has_failed(&plan->findings[j])) {
            avoid_failure(plan, j, value);
            has_failure = true;
        } else {
            wants_retry |= review_column(plan, j, value, size);
            has_doubt |= column->length > 0 && is_stale(column, size / column->length);
        }
    }
    if ((wants_retry || has_failure) && plan->retries++ < MOST_RETRIES) {
        plan->is_central |= wants_retry;
        return STEPS_CHANGED;
    }
    optgpu_leave_parameters(plan);
    plan->is_central = plan->stays_central || has_doubt;
    return has_failure ? STEPS_UNDEFINED : STEPS_GOOD;
}
