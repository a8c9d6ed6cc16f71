/* Fits a differential equation through a callback, without a Jacobian: a damped pendulum that swings too far to
 * be harmonic. Its Runge-Kutta steps are fixed; with adaptive ones, set OPTGPU_MODEL_PRECISION to their
 * tolerance. */
#include "check.h"
#include "random.h"

enum { POINTS = 200, STEPS_PER_POINT = 10, PARAMETERS = 3 };

typedef struct {
    double angle, speed;
} motion;

static motion moved(motion from, motion rate, double time) {
    return (motion){from.angle + time * rate.angle, from.speed + time * rate.speed};
}

static motion rate_of(motion at, const double *p) {
    return (motion){at.speed, -9.81 / p[0] * sin(at.angle) - p[1] * at.speed};
}

/* The parameters are the length, the damping and the first angle. */
static void simulate(const double *p, double interval, int64_t points, double *angles) {
    const double h = interval / STEPS_PER_POINT;
    motion now = {p[2], 0};
    for (int64_t i = 0; i < points; i++) {
        angles[i] = now.angle;
        for (int step = 0; step < STEPS_PER_POINT; step++) {
            const motion k1 = rate_of(now, p), k2 = rate_of(moved(now, k1, h / 2), p),
                         k3 = rate_of(moved(now, k2, h / 2), p), k4 = rate_of(moved(now, k3, h), p);
            now = moved(moved(moved(moved(now, k1, h / 6), k2, h / 3), k3, h / 3), k4, h / 6);
        }
    }
}

static int pendulum(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    (void)jacobian;
    const double *p = parameters, *interval = user;
    if (p[0] <= 0)
        return 1;
    simulate(p, *interval, optgpu_request_row_count(request), values);
    return 0;
}

int main(void) {
    const char *const names[PARAMETERS] = {"length", "damping", "angle"};
    const double truth[PARAMETERS] = {1.5, 0.3, 2};
    double interval = 0.04, observed[POINTS], values[PARAMETERS] = {1.4, 0, 1.8}, errors[PARAMETERS];
    uint64_t seed = 1;
    simulate(truth, interval, POINTS, observed);
    for (int i = 0; i < POINTS; i++)
        observed[i] += 0.02 * random_normal(&seed);

    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    int32_t state = 0;
    check(optgpu_context_create(&ctx, NULL));
    check(optgpu_model_from_callback(&model, PARAMETERS, pendulum, &interval, OPTGPU_THREAD_SAFE));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, observed, 0));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, &state));
    check(optgpu_fit_run(fit, 1, POINTS, values));
    printf("%s\n", optgpu_fit_state_name(state));
    for (int j = 0; j < PARAMETERS; j++)
        printf("%-7s = %.4f +- %.4f (truly %g)\n", names[j], values[j], errors[j], truth[j]);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    return state != OPTGPU_STATE_CONVERGED;
}
