/* Making contexts and models, and asking about devices. */
#include "faults/sweep.h"

static void use_new_context(optgpu_context *shared, const scenario_arrays *x, const scenario *s) {
    optgpu_context *ctx = NULL;
    void *memory = NULL, *stream = NULL;
    STEP(optgpu_context_create(&ctx, optgpu_context_device(shared)));
    STEP(optgpu_malloc(ctx, 8 * s->m, &memory));
    STEP(optgpu_context_get_stream(ctx, &stream));
    STEP(optgpu_context_set_stream(ctx, stream));
    STEP(optgpu_copy(ctx, memory, x->a, 8 * s->m));
    STEP(optgpu_synchronize(ctx));
    STEP(optgpu_trim(ctx));
    STEP(optgpu_copy(ctx, x->b, memory, 8 * s->m));
    optgpu_context_destroy(ctx);
}

static void ask_about_device(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    const char *device = optgpu_context_device(ctx);
    char text[OPTGPU_HINTS_TEXT_BYTES];
    int64_t number = 0;
    int hints = 0;
    optgpu_type type = s->type;
    optgpu_support support = OPTGPU_SUPPORT_NONE;
    optgpu_context *opened = NULL;
    STEP(optgpu_context_create(&opened, device));
    optgpu_context_destroy(opened);
    STEP(optgpu_device_get_text(device, OPTGPU_DEVICE_NAME, text, sizeof text));
    STEP(optgpu_device_get_matrix_tile(device, type, &number, &number, &number));
    STEP(optgpu_device_recommend_precision(device, &type));
    STEP(optgpu_device_get_support(device, OPTGPU_OP_ATTENTION, type, &support));
    STEP(optgpu_gemm_hints(device, type, 9, 9, 9, 1, &hints, NULL));
    STEP(optgpu_gemm_hints_text(device, type, 9, 9, 9, 1, text, sizeof text));
    STEP(optgpu_device_get_int(device, OPTGPU_DEVICE_MEMORY_BYTES, x->a));
}

static void make_models(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    (void)x;
    for (int64_t i = 0; optgpu_catalogue_name(i); i += s->variant) {
        optgpu_model *model = NULL;
        optgpu_fit *fit = NULL;
        STEP(optgpu_model_from_catalogue(&model, optgpu_catalogue_name(i)));
        STEP(optgpu_fit_create(&fit, ctx, model, s->type));
        optgpu_fit_destroy(fit);
        optgpu_model_destroy(model);
    }
}

TEST(opening_and_asking_about_a_device_survive_each_fault) {
    sweep_on_test_device(&(scenario){"queries", ask_about_device, .needs_host_arrays = true}, 1);
}

TEST(memory_streams_and_models_survive_each_fault) {
    const scenario list[] = {{"a context", use_new_context, .m = 4, .needs_host_arrays = true},
                             {"models", make_models, .variant = 3, .needs_host_arrays = true}};
    sweep_on_test_device(list, COUNT_OF(list));
}
