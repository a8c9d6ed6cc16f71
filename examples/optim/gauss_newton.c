/* Gauss-Newton beside Levenberg-Marquardt. Each fits one peak from a batch of starts, ever further from it. */
#include "check.h"
#include "random.h"

enum { POINTS = 64, STARTS = 200, PARAMETERS = 4 };

static const double TRUTH[PARAMETERS] = {10, 5, 0.8, 2};

/* Each parameter starts within `factor` of the truth. */
static void try_starts(optgpu_fit *fit, optgpu_method method, double factor) {
    double values[STARTS][PARAMETERS];
    int32_t states[STARTS], steps[STARTS];
    uint64_t seed = 2;
    for (int k = 0; k < STARTS; k++)
        for (int j = 0; j < PARAMETERS; j++)
            values[k][j] = TRUTH[j] * pow(factor, random_between(&seed, -1, 1));

    check(optgpu_fit_set_int(fit, OPTGPU_METHOD, method));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, states));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_ITERATIONS, steps));
    check(optgpu_fit_run(fit, STARTS, POINTS, values));

    /* A fit may also converge to a bump in the noise. */
    int found = 0, total_steps = 0;
    for (int k = 0; k < STARTS; k++) {
        if (states[k] == OPTGPU_STATE_CONVERGED && fabs(values[k][1] - TRUTH[1]) < 0.1 && values[k][0] > 0) {
            found++;
            total_steps += steps[k];
        }
    }
    printf("  %7d  %10.1f", found, (double)total_steps / found);
}

int main(void) {
    double x[POINTS], y[POINTS];
    uint64_t seed = 1;
    for (int i = 0; i < POINTS; i++) {
        x[i] = 10.0 * i / POINTS;
        y[i] =
            TRUTH[0] * exp(-pow((x[i] - TRUTH[1]) / TRUTH[2], 2) / 2) + TRUTH[3] + 0.1 * random_normal(&seed);
    }

    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    check(optgpu_context_create(&ctx, NULL));
    check(optgpu_model_parse(&model, "a*exp(-((x-x0)/s)^2/2)+b", "a,x0,s,b"));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_variable(fit, "x", x, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0));

    printf("Of %d starts, how many find the peak\n\n", STARTS);
    printf("%27s%21s\n", "Gauss-Newton", "Levenberg-Marquardt");
    printf("off by    found  mean steps    found  mean steps\n");
    const double factors[] = {1.05, 1.25, 1.5, 2};
    for (int k = 0; k < 4; k++) {
        printf("%5.2fx", factors[k]);
        try_starts(fit, OPTGPU_GAUSS_NEWTON, factors[k]);
        try_starts(fit, OPTGPU_LEVENBERG_MARQUARDT, factors[k]);
        printf("\n");
    }
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    return 0;
}
