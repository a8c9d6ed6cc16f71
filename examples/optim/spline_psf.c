/* Locates emitters with a measured point-spread function, which the formula reads from a table and interpolates
 * with a bicubic spline. Usage: spline_psf [COUNT] */
#include "check.h"
#include "random.h"

enum { SIDE = 9, PIXELS = SIDE * SIDE, SAMPLES = 65, SAMPLES_PER_PIXEL = 4, CENTRE = SAMPLES / 2 };
enum { PHOTONS, X0, Y0, BACKGROUND, PARAMETERS };

/* Catmull-Rom weights on the 4 by 4 samples around (u, v). Its 4, 32 and 65 are the table's constants above. */
static const char FORMULA[] =
    "u = 4*(x-x0)+32; i = floor(u); s = u-i;"
    "v = 4*(y-y0)+32; j = floor(v); t = v-j;"
    "s0 = -s*(1-s)^2/2; s1 = 1+s^2*(1.5*s-2.5); s3 = -s^2*(1-s)/2; s2 = 1-s0-s1-s3;"
    "t0 = -t*(1-t)^2/2; t1 = 1+t^2*(1.5*t-2.5); t3 = -t^2*(1-t)/2; t2 = 1-t0-t1-t3;"
    "k = 65*(j-1)+i-1;"
    "background + photons*(t0*(s0*psf[k]     + s1*psf[k+1]   + s2*psf[k+2]   + s3*psf[k+3])"
    "                    + t1*(s0*psf[k+65]  + s1*psf[k+66]  + s2*psf[k+67]  + s3*psf[k+68])"
    "                    + t2*(s0*psf[k+130] + s1*psf[k+131] + s2*psf[k+132] + s3*psf[k+133])"
    "                    + t3*(s0*psf[k+195] + s1*psf[k+196] + s2*psf[k+197] + s3*psf[k+198]))";

/* Stands in for the microscope: a core with a lobe of coma on one side. */
static double optics(double x, double y) {
    return 0.09 * exp(-(x * x + y * y) / 2.4) +
           0.02 * exp(-((x - 1.5) * (x - 1.5) + (y - 0.5) * (y - 0.5)) / 5);
}

static float x[PIXELS], y[PIXELS], psf[SAMPLES * SAMPLES];

static void calibrate(void) {
    for (int at = 0; at < SAMPLES * SAMPLES; at++) {
        const int column = at % SAMPLES - CENTRE, row = at / SAMPLES - CENTRE;
        psf[at] = (float)optics((double)column / SAMPLES_PER_PIXEL, (double)row / SAMPLES_PER_PIXEL);
    }
    for (int at = 0; at < PIXELS; at++) {
        const int column = at % SIDE, row = at / SIDE;
        x[at] = (float)column;
        y[at] = (float)row;
    }
}

static void simulate(double *truth, float *counts, uint64_t *seed) {
    truth[PHOTONS] = random_between(seed, 1000, 3000);
    truth[X0] = random_between(seed, 3.5, 4.5);
    truth[Y0] = random_between(seed, 3.5, 4.5);
    truth[BACKGROUND] = random_between(seed, 5, 15);
    for (int at = 0; at < PIXELS; at++) {
        const double share = optics((double)x[at] - truth[X0], (double)y[at] - truth[Y0]);
        counts[at] = (float)random_count(seed, truth[BACKGROUND] + truth[PHOTONS] * share);
    }
}

static optgpu_fit *plan(optgpu_context *ctx, const optgpu_model *model) {
    /* The bounds keep every pixel inside the table, and the model positive. */
    static const float lower[PARAMETERS] = {0, 1, 1, 0}, upper[PARAMETERS] = {INFINITY, 7, 7, INFINITY};
    optgpu_fit *fit = NULL;
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F32));
    check(optgpu_fit_set_table(fit, "psf", psf, SAMPLES * SAMPLES));
    check(optgpu_fit_set_variable(fit, "x", x, 0));
    check(optgpu_fit_set_variable(fit, "y", y, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, lower, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, upper, 0));
    check(optgpu_fit_set_int(fit, OPTGPU_LOSS, OPTGPU_LOSS_POISSON));
    return fit;
}

int main(int argc, char **argv) {
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : 100000;
    if (count < 1)
        stop("usage: spline_psf [COUNT], with a count of at least 1");
    double(*truth)[PARAMETERS] = calloc((size_t)count, sizeof *truth);
    float(*fitted)[PARAMETERS] = calloc((size_t)count, sizeof *fitted);
    float(*errors)[PARAMETERS] = calloc((size_t)count, sizeof *errors);
    float(*counts)[PIXELS] = calloc((size_t)count, sizeof *counts);
    if (!truth || !fitted || !errors || !counts)
        stop("out of memory");
    calibrate();
    uint64_t seed = 1;
    for (int64_t i = 0; i < count; i++) {
        simulate(truth[i], counts[i], &seed);
        fitted[i][PHOTONS] = 2000;
        fitted[i][X0] = fitted[i][Y0] = 4;
        fitted[i][BACKGROUND] = 10;
    }

    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    check(optgpu_context_create(&ctx, NULL));
    check(optgpu_model_parse(&model, FORMULA, "photons,x0,y0,background"));
    optgpu_fit *fit = plan(ctx, model);
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, counts, PIXELS));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    const optgpu_status status = optgpu_fit_run(fit, count, PIXELS, fitted);
    check(status);
    printf("%s: %s\n\n", optgpu_context_device(ctx),
           status == OPTGPU_OK ? "all converged" : optgpu_last_error());

    printf("parameter   RMS error against the truth  RMS standard error\n");
    for (int j = 0; j < PARAMETERS; j++) {
        double squared_error = 0, variance = 0;
        for (int64_t i = 0; i < count; i++) {
            squared_error += pow((double)fitted[i][j] - truth[i][j], 2) / (double)count;
            variance += pow((double)errors[i][j], 2) / (double)count;
        }
        printf("%-10s  %27.4f  %18.4f\n", optgpu_model_parameter_name(model, j), sqrt(squared_error),
               sqrt(variance));
    }
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    free(truth);
    free(fitted);
    free(errors);
    free(counts);
    return 0;
}
