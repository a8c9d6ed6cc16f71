#include "limits/probe.h"

#include <ctype.h>

#define IDENTITIES \
    1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1

const double d_values[] = {IDENTITIES};
const float s_values[] = {IDENTITIES};
const int64_t pivots[] = {1, 2, 3, 4, 1, 2, 3, 4};

handles given, created;

typedef struct {
    const void *passed, *original;
    size_t bytes;
} passed_array;

static public_call *calls;

static struct {
    const spoiler *spoiled;
    call_result result;
    passed_array arrays[MOST_ARGUMENTS];
    int array_count;
} current;

void register_call(public_call *call) {
    call->next = calls;
    calls = call;
}

const public_call *first_public_call(void) { return calls; }

bool is_spoiled(const char *name, argument_kind kind) {
    REQUIRE(current.result.argument_count < MOST_ARGUMENTS);
    current.result.arguments[current.result.argument_count++] = (argument){name, kind};
    const spoiler *spoiled = current.spoiled;
    return spoiled && spoiled->target.kind == kind &&
           (!spoiled->target.name || strcmp(spoiled->target.name, name) == 0);
}

int64_t integer_argument(const char *name, argument_kind kind, int64_t sound) {
    return is_spoiled(name, kind) ? current.spoiled->integer : sound;
}

static void *copy_of(const void *contents, size_t bytes) {
    return memcpy(test_memory((int64_t)bytes), contents, bytes);
}

void *array_argument(const char *name, argument_kind kind, const void *contents, size_t bytes) {
    if (is_spoiled(name, kind))
        return current.spoiled->pointer;
    void *passed = copy_of(contents, bytes);
    current.arrays[current.array_count++] = (passed_array){passed, copy_of(contents, bytes), bytes};
    return passed;
}

int evaluate_line(void *user, const optgpu_request *request, const void *parameters, void *values,
                  void *jacobian) {
    (void)user;
    const double *p = parameters;
    double *line = values, *columns = jacobian;
    const int64_t rows = optgpu_request_row_count(request);
    for (int64_t i = 0; i < rows; i++) {
        line[i] = p[0] * (double)i + p[1] - 1;
        if (columns)
            columns[i] = (double)i, columns[rows + i] = 1;
    }
    return 0;
}

static void open_handles(optgpu_context *ctx) {
    optgpu_model *callback = NULL;
    given.ctx = ctx;
    REQUIRE_OK(optgpu_model_parse(&given.model, "a*t[x]+b", "a,b"));
    REQUIRE_OK(optgpu_fit_create(&given.fit, ctx, given.model, OPTGPU_F64));
    REQUIRE_OK(optgpu_fit_set_variable(given.fit, "x", d_values, 4));
    REQUIRE_OK(optgpu_fit_set_table(given.fit, "t", d_values, 4));
    REQUIRE_OK(optgpu_fit_set_input(given.fit, OPTGPU_IN_OBSERVED, d_values, 4));
    REQUIRE_OK(optgpu_model_from_callback(&callback, 2, evaluate_line, NULL, OPTGPU_HAS_JACOBIAN));
    REQUIRE_OK(optgpu_fit_create(&given.callback_fit, ctx, callback, OPTGPU_F64));
    optgpu_model_destroy(callback);
    REQUIRE_OK(optgpu_amp_scaler_create(&given.scaler));
    REQUIRE_OK(optgpu_sparse_compress(&given.sparse, ctx, OPTGPU_F32, OPTGPU_COL_MAJOR, 4, 4, s_values, 4));
}

static void close_handles(handles *all) {
    optgpu_model_destroy(all->model);
    optgpu_fit_destroy(all->fit);
    optgpu_fit_destroy(all->callback_fit);
    optgpu_amp_scaler_destroy(all->scaler);
    optgpu_sparse_destroy(all->sparse);
    *all = (handles){0};
}

call_result make_call(const public_call *call, optgpu_context *ctx, const spoiler *spoiled) {
    open_handles(ctx);
    memset(&current, 0, sizeof current);
    current.spoiled = spoiled;
    optgpu_set_last_error(NULL, -1);
    const optgpu_status status = call->make();
    current.spoiled = NULL;
    call_result result = current.result;
    result.status = status;
    result.message = test_format("%s", optgpu_last_error());
    for (const passed_array *array = current.arrays; array < current.arrays + current.array_count; array++)
        result.changed_an_array |= memcmp(array->passed, array->original, array->bytes) != 0;
    optgpu_context_destroy(created.ctx);
    close_handles(&created);
    close_handles(&given);
    return result;
}

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

bool message_names(const char *message, const char *name) {
    for (const char *at = message; (at = strstr(at, name)); at++) {
        const char *after = at + strlen(name);
        const bool is_article = strcmp(name, "a") == 0 && *after == ' ' && strncmp(after, " is ", 4) != 0;
        if ((at == message || !is_in_name(at[-1])) && !is_in_name(*after) && !is_article)
            return true;
    }
    return false;
}

void check_refused_by_name(optgpu_context *ctx, argument_kind kind, int64_t integer, void *pointer) {
    for (const public_call *call = calls; call; call = call->next) {
        const call_result sound = make_call(call, ctx, NULL);
        for (const argument *one = sound.arguments; one < sound.arguments + sound.argument_count; one++) {
            if (one->kind != kind)
                continue;
            const call_result got = make_call(call, ctx, &(spoiler){*one, integer, pointer});
            CHECK_THAT(got.status == OPTGPU_INVALID_ARGUMENT && message_names(got.message, one->name) &&
                           !got.changed_an_array,
                       "%s with a bad %s gave status %d%s: %s", call->name, one->name, (int)got.status,
                       got.changed_an_array ? " and changed an array" : "", got.message);
        }
    }
}
