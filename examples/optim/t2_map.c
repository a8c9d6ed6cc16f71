/* Maps the relaxation time T2 from a simulated stack of MRI echoes, with one fit for each pixel, and saves it
 * as a picture whose grey levels are milliseconds. Usage: t2_map [FILE.pgm] */
#include "check.h"
#include "random.h"

enum { SIDE = 128, PIXELS = SIDE * SIDE, ECHOES = 12 };
enum { SIGNAL, T2, PARAMETERS };

static float times[ECHOES], stack[ECHOES][PIXELS], curves[PIXELS][ECHOES];
static float values[PIXELS][PARAMETERS], errors[PIXELS][PARAMETERS];
static int32_t states[PIXELS];

/* A round phantom with three tubes in it. The air around it has no signal. */
static double true_t2(int x, int y) {
    if (hypot(x - 64, y - 36) < 14)
        return 40;
    if (hypot(x - 40, y - 78) < 14)
        return 140;
    if (hypot(x - 88, y - 78) < 14)
        return 200;
    return hypot(x - 64, y - 64) < 56 ? 80 : 0;
}

/* The images are phase-corrected, so their noise is normal. That of magnitude images would bias a long T2. */
static void scan(void) {
    uint64_t seed = 1;
    for (int echo = 0; echo < ECHOES; echo++) {
        times[echo] = 15 * (float)(echo + 1);
        for (int at = 0; at < PIXELS; at++) {
            const double t2 = true_t2(at % SIDE, at / SIDE),
                         signal = t2 > 0 ? 1000 * exp(-(double)times[echo] / t2) : 0;
            stack[echo][at] = (float)(signal + 15 * random_normal(&seed));
        }
    }
}

static void fit_pixels(optgpu_context *ctx) {
    /* The stack holds image after image, but a batch curve after curve. */
    check(optgpu_stranspose(ctx, OPTGPU_ROW_MAJOR, ECHOES, PIXELS, stack[0], PIXELS, curves[0], ECHOES));
    for (int at = 0; at < PIXELS; at++) {
        values[at][SIGNAL] = fmaxf(curves[at][0], 1);
        values[at][T2] = 100;
    }
    const float lower[PARAMETERS] = {0, 5}, upper[PARAMETERS] = {INFINITY, 2000};
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    check(optgpu_model_parse(&model, "signal*exp(-t/t2)", "signal,t2"));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F32));
    check(optgpu_fit_set_variable(fit, "t", times, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, curves, ECHOES));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, lower, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, upper, 0));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, states));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    check(optgpu_fit_run(fit, PIXELS, ECHOES, values));
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "t2_map.pgm";
    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, NULL));
    scan();
    fit_pixels(ctx);
    optgpu_context_destroy(ctx);

    /* A fit to noise converges too, but its error is large or NaN. Such pixels stay black. */
    static unsigned char grey[PIXELS];
    int mapped = 0;
    for (int at = 0; at < PIXELS; at++) {
        if (states[at] == OPTGPU_STATE_CONVERGED && errors[at][T2] < 0.1F * values[at][T2]) {
            grey[at] = (unsigned char)fminf(roundf(values[at][T2]), 255);
            mapped++;
        }
    }
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P5 %d %d 255\n", SIDE, SIDE) < 0 || fwrite(grey, sizeof grey, 1, file) != 1 ||
        fclose(file) != 0)
        stop("the picture cannot be written");
    printf("%s: T2 is known to 10%% in %d of %d pixels\n", path, mapped, PIXELS);
    return 0;
}
