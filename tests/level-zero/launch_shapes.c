/* Launches the fit kernel in each kind of shape, and ignores the results. Usage: launch_shapes f32|f64|wide */
#include "check.h"
#include "core/sizes.h"
#include "support/every_function.h"

#include <stdbool.h>
#include <string.h>

enum { POINTS = 64, STAGED_FITS = 4096, MOST_PARAMETERS = 64 };

typedef struct {
    const char *formula; /* in a, b and x */
    int extra_parameters;
    int fits;
    int threads_per_fit;
    bool weighted;
    optgpu_loss loss; /* any other than squares brings every other feature with it */
} shape;

static optgpu_model *model_for(const shape *wanted) {
    char formula[4096], names[512];
    char *formula_end = stpcpy(formula, wanted->formula), *names_end = stpcpy(names, "a,b");
    for (int j = 0; j < wanted->extra_parameters; j++) {
        formula_end += sprintf(formula_end, "+p%d*(x+%d)", j, j);
        names_end += sprintf(names_end, ",p%d", j);
    }
    optgpu_model *model = NULL;
    check(optgpu_model_parse(&model, formula, names));
    return model;
}

static void add_features(optgpu_fit *fit, optgpu_loss loss) {
    static double table[2], bounds[2], errors[2 * STAGED_FITS], residuals[STAGED_FITS * POINTS];
    static int64_t offsets[STAGED_FITS + 1];
    for (int i = 0; i <= STAGED_FITS; i++)
        offsets[i] = i * POINTS;
    check(optgpu_fit_set_int(fit, OPTGPU_LOSS, loss));
    check(optgpu_fit_set_int(fit, OPTGPU_SKIP_MISSING, 1));
    check(optgpu_fit_set_table(fit, "t", table, 2));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, bounds, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OFFSETS, offsets, 0));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_RESIDUALS, residuals));
}

static void launch(optgpu_context *ctx, optgpu_type type, const shape *wanted) {
    static double data[STAGED_FITS * POINTS], parameters[STAGED_FITS * MOST_PARAMETERS];
    optgpu_model *model = model_for(wanted);
    optgpu_fit *fit = NULL;
    check(optgpu_fit_create(&fit, ctx, model, type));
    check(optgpu_fit_set_variable(fit, "x", data, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, data, POINTS));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, wanted->weighted ? data : NULL, 0));
    check(optgpu_fit_set_int(fit, OPTGPU_THREADS_PER_FIT, wanted->threads_per_fit));
    if (wanted->loss != OPTGPU_LOSS_SQUARES)
        add_features(fit, wanted->loss);
    check(optgpu_fit_run(fit, wanted->fits, POINTS, parameters));
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
}

int main(int argc, char **argv) {
    static const char decay[] = "a*exp(-b*x)";
    /* Each takes the driver seconds, so the precisions share them out. */
    static const struct {
        const char *set;
        shape shape;
    } shapes[] = {{"f32", {decay, 1, STAGED_FITS, 1, .weighted = false}},
                  {"f32", {decay, 0, STAGED_FITS, 64, .weighted = false}},
                  {"f32", {"a*t[x]+b", 0, STAGED_FITS, 4, .loss = OPTGPU_LOSS_POISSON}},
                  {"wide", {decay, MOST_PARAMETERS - 2, 10, 32, .weighted = false}},
                  {"f64", {decay, 0, STAGED_FITS, 4, .weighted = true}},
                  {"f64", {decay, 0, 2, 256, .weighted = true}},
                  {"f64", {EVERY_FUNCTION, 0, 10, 1, .weighted = false}},
                  {"f64", {"a*t[x]+b", 0, 10, 8, .loss = OPTGPU_LOSS_CAUCHY}}};
    const char *set = argc > 1 ? argv[1] : "f32";
    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, "level-zero"));
    int launched = 0;
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        if (strcmp(shapes[i].set, set) == 0) {
            launch(ctx, strcmp(set, "f64") == 0 ? OPTGPU_F64 : OPTGPU_F32, &shapes[i].shape);
            launched++;
        }
    }
    printf("%d shapes launched\n", launched);
    optgpu_context_destroy(ctx);
    return 0;
}
