#include "output.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>

static json_t *real_or_null(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *by_name(char *const *names, const double *values, bool known) {
    json_t *object = json_object();
    for (int i = 0; names[i]; i++)
        json_object_set_new(object, names[i], known ? real_or_null(values[i]) : json_null());
    return object;
}

static json_t *parameter_states(char *const *names, const fit_outcome *fit) {
    json_t *object = json_object();
    for (int i = 0; names[i]; i++)
        json_object_set_new(object, names[i],
                            json_string(optgpu_parameter_state_name(fit->parameter_states[i])));
    return object;
}

static json_t *correlations(const fit_outcome *fit) {
    json_t *matrix = json_array();
    for (int i = 0; i < fit->parameter_count; i++) {
        json_t *row = json_array();
        for (int j = 0; j < fit->parameter_count; j++)
            json_array_append_new(row, real_or_null(correlation(fit, MAX(i, j), MIN(i, j))));
        json_array_append_new(matrix, row);
    }
    return matrix;
}

static json_t *describe(const dataset *d, const fit_results *results, int64_t index) {
    const fit_outcome fit = outcome_of(results, index);
    char *const *names = d->options->parameters.names;
    json_t *object = json_object();
    json_object_set_new(object, "group", json_pack("s?", group_of(d, index)));
    json_object_set_new(object, "state", json_string(optgpu_fit_state_name(fit.state)));
    json_object_set_new(object, "params", by_name(names, fit.values, fit.fitted));
    json_object_set_new(object, "stderr", by_name(names, fit.errors, fit.fitted));
    json_object_set_new(object, "cost", real_or_null(fit.cost));
    json_object_set_new(object, "rank_deficient", json_boolean(fit.rank_deficient));
    json_object_set_new(object, "iterations", json_integer(fit.iterations));
    json_object_set_new(object, "points", json_integer(points_of(d, index)));
    json_object_set_new(object, "freedom", fit.fitted ? json_integer(fit.freedom) : json_null());
    json_object_set_new(object, "param_states", parameter_states(names, &fit));
    json_object_set_new(object, "correlations", correlations(&fit));
    json_object_set_new(object, "message", json_pack("s?", fit.problem));
    return object;
}

/* One fit at a time, so that a large batch is never held as a tree. */
void print_json(const dataset *d, const fit_results *results) {
    fputs("{\"fits\":[", stdout);
    for (int64_t index = 0; index < d->fits; index++) {
        json_t *fit = describe(d, results, index);
        if (index > 0)
            fputs(",\n", stdout);
        json_dumpf(fit, stdout, JSON_COMPACT | JSON_REAL_PRECISION(17));
        json_decref(fit);
    }
    puts("]}");
}
