/* Turns a block of a model's values into residuals, and gives each row of its Jacobian a weight. Rows that are
 * missing, or past the end of their fit, get zeros. */
#include "optim/kernel/stretch.h"

/* `row` is that of a model whose one derivative is 1. */
INLINE void weigh_value(const fit_progress *fit, const fit_inputs *inputs, int64_t at, real value, real *row,
                        real *totals) {
    real point[WEIGHT + 1], pull = 0;
    point[OBSERVED] = 0;
    if (!read_point(inputs, at, point))
        return;
    const real count = take_count(point) * point_unit(fit);
    row[0] = point[WEIGHT] * point_unit(fit);
    row[1] = (value - point[OBSERVED]) * row[0];
    totals[TOTAL_COST] += weigh_row(fit, count, row, &pull);
    totals[TOTAL_PULL] += pull * pull;
    totals[TOTAL_SQUARES] += row[1] * row[1];
}

INLINE void add_with_remainder(GLOBAL real *pair, real term, bool has_earlier) {
    const real earlier = has_earlier ? pair[0] : 0, added = has_earlier ? term + pair[1] : term;
    pair[0] = earlier + added;
    pair[1] = is_finite(pair[0]) ? added - (pair[0] - earlier) : 0;
}

KERNEL(GROUP_THREADS) void run(const stretch_arguments arguments) {
    LOCAL_ARRAY real scratch[TOTAL_COUNT];
    const stretch rows = find_stretch(&arguments);
    fit_inputs inputs;
    open_stretch(&arguments, rows, &inputs);
    fit_progress fit;
    read_terms(&arguments, rows.item, &fit);
    GLOBAL real *values = PLAIN_POINTER(real, arguments.values) + rows.item * arguments.rows + rows.first;
    GLOBAL real *multipliers =
        PLAIN_POINTER(real, arguments.multipliers) + rows.item * arguments.rows + rows.first;
    const int64_t count = rows_in_stretch(&arguments, rows.first, arguments.rows);
    real totals[TOTAL_COUNT] = {0, 0, 0};
    for (int64_t i = team_lane(); i < count; i += TEAM) {
        real row[2] = {0, 0};
        if (i < rows.present)
            weigh_value(&fit, &inputs, i - team_lane(), values[i], row, totals);
        multipliers[i] = row[0];
        values[i] = row[1];
    }
    team_reduce(TOTAL_COUNT, 0, totals, scratch);
    GLOBAL real *results = PLAIN_POINTER(real, arguments.results) + group_index() * STRETCH_REALS;
#pragma unroll
    for (int k = 0; k < TOTAL_COUNT; k++)
        if (team_lane() == 0)
            add_with_remainder(results + 2 * k, totals[k], arguments.adds);
}
