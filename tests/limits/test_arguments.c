/* Every argument of every public function, spoiled in turn. The mpi suite does this for optgpu/mpi.h. */
#include "docs/files.h"
#include "limits/probe.h"
#include "support/batch.h"

#include <limits.h>

static void check_values(argument_kind kind, const int64_t *values, int count) {
    optgpu_context *ctx = open_cpu();
    for (int i = 0; i < count; i++)
        check_refused_by_name(ctx, kind, values[i], NULL);
    optgpu_context_destroy(ctx);
}

#define CHECK_VALUES(kind, ...) \
    check_values(kind, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))

static bool has_argument(const call_result *call, const char *name) {
    for (int i = 0; i < call->argument_count; i++)
        if (strcmp(call->arguments[i].name, name) == 0)
            return true;
    return false;
}

static void check_declaration(optgpu_context *ctx, const char *function, const char *declaration) {
    const public_call *call = first_public_call();
    while (call && strcmp(call->name, function) != 0)
        call = call->next;
    if (!call) {
        CHECK_THAT(false, "tests/limits/calls_of_*.c lack %s", function);
        return;
    }
    const call_result sound = make_call(call, ctx, NULL);
    const char *list = test_format("%.*s", (int)strcspn(declaration, ";"), declaration);
    for (const char *name; (name = next_match("([a-z0-9_]+)[,)]", &list));)
        CHECK_THAT(has_argument(&sound, name), "the call of %s lacks %s", function, name);
}

TEST(the_sound_calls_cover_every_argument_in_the_headers) {
    char **headers = files_matching("include/optgpu/*.h");
    optgpu_context *ctx = open_cpu();
    for (; *headers; headers++) {
        const char *cursor = strstr(*headers, "/mpi.h") ? "" : read_text(*headers);
        for (const char *function; (function = next_match("^optgpu_status (optgpu_[a-z0-9_]+)\\(", &cursor));)
            check_declaration(ctx, function, cursor);
    }
    optgpu_context_destroy(ctx);
}

TEST(the_sound_calls_succeed_also_without_optional_arrays) {
    optgpu_context *ctx = open_cpu();
    for (const public_call *call = first_public_call(); call; call = call->next) {
        call_result got = make_call(call, ctx, NULL);
        if (got.status == OPTGPU_OK && !has_argument(&got, "observed"))
            got = make_call(call, ctx, &(spoiler){.target.kind = IS_OPTIONAL_ARRAY});
        CHECK_THAT(got.status == OPTGPU_OK, "%s: %s", call->name, got.message);
    }
    optgpu_context_destroy(ctx);
}

TEST(a_null_pointer_is_refused_by_name) {
    CHECK_VALUES(IS_POINTER, 0);
    CHECK_VALUES(IS_ARRAY, 0);
}

TEST(a_negative_size_is_refused_by_name) {
    CHECK_VALUES(IS_COUNT, -1, INT64_MIN);
    CHECK_VALUES(IS_SIZE, -1, INT64_MIN);
    CHECK_VALUES(IS_INCREMENT, 0);
}

TEST(an_unknown_key_or_letter_is_refused_by_name) {
    CHECK_VALUES(IS_KEY, -1, 100, INT_MIN, INT_MAX);
    CHECK_VALUES(IS_LETTER, '\0', '?', -1);
}

TEST(nan_is_refused_by_name_where_a_number_has_a_range) { CHECK_VALUES(IS_NUMBER, 0); }

/* The message names the size, the array that it stretches, or a leading dimension that it exceeds. */
static void check_too_large(const public_call *call, optgpu_context *ctx, argument target, int64_t size) {
    const call_result got = make_call(call, ctx, &(spoiler){target, size, NULL});
    bool is_named = false;
    for (const argument *one = got.arguments; one < got.arguments + got.argument_count; one++)
        if (one->kind == IS_ARRAY || one->kind == IS_OPTIONAL_ARRAY || one->kind == target.kind)
            is_named |= message_names(got.message, one->name);
    const bool is_past_batch_limit = got.status == OPTGPU_UNSUPPORTED && strstr(got.message, "a batch takes");
    CHECK_THAT((got.status == OPTGPU_INVALID_ARGUMENT || is_past_batch_limit) && is_named &&
                   !got.changed_an_array,
               "%s with %s of %.3g gave status %d: %s", call->name, target.name ? target.name : "all sizes",
               (double)size, (int)got.status, got.message);
}

/* Times an element's bytes or a side of 4, these come near the largest integer or wrap around to 0. */
TEST(a_size_beyond_any_memory_is_refused_by_name) {
    static const int64_t sizes[] = {INT64_C(1) << 58, INT64_C(1) << 60, INT64_C(1) << 61, INT64_C(1) << 62,
                                    INT64_MAX};
    optgpu_context *ctx = open_cpu();
    for (const public_call *call = first_public_call(); call; call = call->next) {
        const call_result sound = make_call(call, ctx, NULL);
        for (const argument *one = sound.arguments; one < sound.arguments + sound.argument_count; one++) {
            for (int i = 0; i < COUNT_OF(sizes) && (one->kind == IS_SIZE || one->kind == IS_INCREMENT); i++) {
                check_too_large(call, ctx, *one, sizes[i]);
                if (one->kind == IS_INCREMENT)
                    check_too_large(call, ctx, *one, -sizes[i] - 1);
            }
        }
    }
    optgpu_context_destroy(ctx);
}

TEST(sizes_whose_product_overflows_are_refused_by_name) {
    static const int64_t sizes[] = {INT32_MAX, INT64_C(1) << 32, INT64_C(1) << 40, INT64_MAX};
    optgpu_context *ctx = open_cpu();
    for (const public_call *call = first_public_call(); call; call = call->next) {
        const call_result sound = make_call(call, ctx, NULL);
        int factors = 0;
        for (int i = 0; i < sound.argument_count; i++)
            factors += sound.arguments[i].kind == IS_SIZE;
        for (int i = 0; i < COUNT_OF(sizes) && factors > 1; i++)
            check_too_large(call, ctx, (argument){NULL, IS_SIZE}, sizes[i]);
    }
    optgpu_context_destroy(ctx);
}

TEST(functions_without_a_status_take_null_and_any_index) {
    optgpu_context_destroy(NULL);
    optgpu_model_destroy(NULL);
    optgpu_fit_destroy(NULL);
    optgpu_sparse_destroy(NULL);
    optgpu_amp_scaler_destroy(NULL);
    CHECK(!*optgpu_context_device(NULL) && isnan(optgpu_amp_scaler_scale(NULL)));
    CHECK(!optgpu_catalogue_formula(NULL) && !optgpu_catalogue_parameters(NULL));
    CHECK(!optgpu_model_parameter_count(NULL) && !optgpu_model_variable_count(NULL) &&
          !optgpu_model_table_count(NULL));
    CHECK(!optgpu_model_parameter_name(NULL, 0) && !optgpu_model_variable_name(NULL, 0) &&
          !optgpu_model_table_name(NULL, 0));
    CHECK(!optgpu_request_fit_count(NULL) && optgpu_request_fit(NULL, 0) == -1 && !optgpu_request_fits(NULL));
    CHECK(!optgpu_request_first_row(NULL) && !optgpu_request_row_count(NULL) && !optgpu_request_stream(NULL));
    CHECK_EQUAL(optgpu_request_type(NULL), OPTGPU_F64);

    static const int64_t indices[] = {INT64_MIN, -1, 1000, INT64_C(1) << 32, INT64_MAX};
    optgpu_model *model = NULL;
    REQUIRE_OK(optgpu_model_parse(&model, "a*t[x]", "a"));
    for (int i = 0; i < COUNT_OF(indices); i++) {
        CHECK(!optgpu_catalogue_name(indices[i]) && !optgpu_model_parameter_name(model, indices[i]) &&
              !optgpu_model_variable_name(model, indices[i]) && !optgpu_model_table_name(model, indices[i]));
        const int32_t state = (int32_t)clamped(indices[i], INT32_MIN, INT32_MAX);
        CHECK_CONTAINS(optgpu_status_name((optgpu_status)state), "unknown");
        CHECK_CONTAINS(optgpu_fit_state_name(state), "unknown");
        CHECK_CONTAINS(optgpu_parameter_state_name(state), "unknown");
    }
    optgpu_model_destroy(model);
}
