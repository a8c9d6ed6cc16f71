#include "parameters.h"

#include "columns.h"
#include "message.h"
#include "numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

bool parse_real(const char *text, double *value) {
    const cell_number number = read_number(text, 0);
    *value = number.value;
    return number.kind == CELL_NUMBER && number.mark != ',';
}

int parameter_index(const parameter_set *set, const char *name) {
    for (int i = 0; i < set->count; i++)
        if (strcmp(set->names[i], name) == 0)
            return i;
    return -1;
}

int free_parameter_count(const parameter_set *set) {
    int count = 0;
    for (int i = 0; i < set->count; i++)
        count += !set->fixed[i] && set->lower[i] != set->upper[i];
    return count;
}

/* Cuts the item down to its name. */
static bool split_assignment(const char *option, char *item, optgpu_type type, double *value) {
    char *equals = strchr(item, '=');
    if (!equals)
        return REFUSE("%s takes NAME=VALUE between commas, as in a=1.5,b=0, but has '%s'", option, shown(item));
    *equals = '\0';
    const char *name = g_strstrip(item), *text = g_strstrip(equals + 1);
    if (!parse_real(text, value))
        return REFUSE("%s: the value of '%s' is not a number: '%s'", option, shown(name), shown(text));
    const double size = fabs(*value);
    if (type == OPTGPU_F32 && isfinite(size) && size != 0 && (size > (double)FLT_MAX || size < (double)FLT_MIN))
        return REFUSE("%s: %s=%s is outside the range of --precision f32", option, shown(name), text);
    return true;
}

static bool add_parameter(parameter_set *set, char *item, optgpu_type type) {
    double value = 0;
    TRY(split_assignment("--start", item, type, &value));
    if (!is_plain_name(item))
        return REFUSE("--start: '%s' cannot be a parameter's name, which has ASCII letters, digits and _",
                      shown(item));
    if (!isfinite(value))
        return REFUSE("--start: the value of '%s' is not finite", item);
    if (parameter_index(set, item) >= 0)
        return REFUSE("--start names '%s' twice", item);
    if (set->count == OPTGPU_MAX_FORMULA_PARAMETERS)
        return REFUSE("--start has more parameters than the limit of %d", OPTGPU_MAX_FORMULA_PARAMETERS);
    set->start[set->count] = value;
    set->lower[set->count] = -HUGE_VAL;
    set->upper[set->count] = HUGE_VAL;
    set->names[set->count++] = g_strdup(item);
    return true;
}

static bool find_parameter(const parameter_set *set, const char *option, const char *name, int *index) {
    *index = parameter_index(set, name);
    return *index >= 0 || REFUSE("%s: '%s' is not one of the parameters in --start", option, shown(name));
}

static bool parse_bounds(const parameter_set *set, const char *option, const char *list, optgpu_type type,
                         double *bounds) {
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    for (char **item = items; *item; item++) {
        double value = 0;
        int index = 0;
        TRY(split_assignment(option, *item, type, &value) && find_parameter(set, option, *item, &index));
        if (isfinite(bounds[index]))
            return REFUSE("%s names '%s' twice", option, *item);
        bounds[index] = value;
    }
    return true;
}

static bool parse_fixed(parameter_set *set, const char *list) {
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    for (char **item = items; *item; item++) {
        int index = 0;
        if (strchr(*item, '='))
            return REFUSE("--fix takes names only, as in --fix b,c; their values come from --start");
        TRY(find_parameter(set, "--fix", g_strstrip(*item), &index));
        set->fixed[index] = 1;
    }
    return true;
}

static bool check_bounds(const parameter_set *set, int i) {
    if (set->lower[i] > set->upper[i])
        return REFUSE("the lower bound of '%s', %.15g, is above its upper bound, %.15g", set->names[i],
                      set->lower[i], set->upper[i]);
    if (set->start[i] < set->lower[i] || set->start[i] > set->upper[i])
        return REFUSE("the start value of '%s', %.15g, is outside its bounds, %.15g to %.15g", set->names[i],
                      set->start[i], set->lower[i], set->upper[i]);
    return true;
}

bool parameters_parse(parameter_set *set, const parameter_lists *lists, optgpu_type type) {
    g_auto(GStrv) items = g_strsplit(lists->start ? lists->start : "", ",", OPTGPU_MAX_FORMULA_PARAMETERS + 2);
    for (char **item = items; *item; item++)
        TRY(add_parameter(set, *item, type));
    TRY(parse_bounds(set, "--lower", lists->lower, type, set->lower));
    TRY(parse_bounds(set, "--upper", lists->upper, type, set->upper));
    TRY(parse_fixed(set, lists->fix));
    for (int i = 0; i < set->count; i++)
        TRY(check_bounds(set, i));
    set->any_bound = lists->lower || lists->upper;
    set->any_fixed = lists->fix;
    return true;
}

void parameters_clear(parameter_set *set) {
    for (int i = 0; i < set->count; i++)
        g_free(set->names[i]);
}
