/* The kernel for a model's values or residuals. It follows head.h and the generated functions value_*. */
#include "optim/iteration/sigma.h"
#include "optim/kernel/locate.h"

KERNEL(GROUP_THREADS) void evaluate_batch(const fit_arguments arguments) {
    const int64_t thread = group_index() * GROUP_THREADS + thread_in_group();
    const int64_t team = (int64_t)1 << arguments.threads_per_fit_log2,
                  index = thread >> arguments.threads_per_fit_log2;
    if (index >= arguments.fits)
        return;
    input_location locations[LOCATIONS];
    locate_inputs_and_tables(&arguments, locations);
    model_table tables[TABLES + 1];
    open_tables(locations, tables);
    real parameters[PARAMETERS + 1], row[PARAMETERS + 1];
    UNROLL
    for (int j = 0; j < PARAMETERS; j++)
        parameters[j] = GLOBAL_POINTER(const real, arguments.parameters)[index * PARAMETERS + j];
    value_terms terms;
    value_hoist(tables, parameters, &terms, row);

    const point_range range = points_of(&arguments, index);
    GLOBAL real *values = GLOBAL_POINTER(real, arguments.values) + (RAGGED ? range.first : index * range.count);
    for (int64_t i = thread & (team - 1); i < range.count; i += team) {
        real point[WEIGHT + 1];
        point[OBSERVED] = 0;
#pragma unroll
        for (int k = 0; k < INPUTS; k++)
            point[k] = input_of(locations[k], index, range)[i];
        point[WEIGHT] = WEIGHTED ? weight_from_sigma(point[WEIGHT]) : 1;
        value_row(tables, &terms, point, row);
        values[i] = row[PARAMETERS];
    }
}
