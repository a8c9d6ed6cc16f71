/* Launches the fit kernel in each kind of shape, and ignores the results. Usage: launch_shapes f32|f64 */
#include "check.h"
#include "spot_data.h"

#include <string.h>

int main(int argc, char **argv) {
    /* A thread, part of a subgroup and a group for each fit; the large batches are staged. */
    static const struct {
        int64_t fits, threads_per_fit;
        bool weighted;
    } shapes[] = {{12000, 1, false}, {12000, 4, true}, {10, 8, false}, {1, 256, true}};
    const optgpu_type type = argc > 1 && strcmp(argv[1], "f64") == 0 ? OPTGPU_F64 : OPTGPU_F32;
    spot_data spots;
    if (!spot_data_simulate(&spots, type, 5, shapes[0].fits))
        stop("out of memory");
    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    check(optgpu_context_create(&ctx, "level-zero"));
    check(optgpu_model_parse(&model, SPOT_FORMULA, SPOT_PARAMETER_NAMES));
    check(optgpu_fit_create(&fit, ctx, model, type));
    check(optgpu_fit_set_variable(fit, "x", spots.x, 0));
    check(optgpu_fit_set_variable(fit, "y", spots.y, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, spots.pixels, spots.points));
    size_t launched = 0;
    for (; launched < sizeof shapes / sizeof *shapes; launched++) {
        check(optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, shapes[launched].weighted ? spots.truth : NULL, 0));
        check(optgpu_fit_set_int(fit, OPTGPU_THREADS_PER_FIT, shapes[launched].threads_per_fit));
        check(optgpu_fit_run(fit, shapes[launched].fits, spots.points, spots.start));
    }
    printf("%zu shapes launched\n", launched);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    spot_data_release(&spots);
    return 0;
}
