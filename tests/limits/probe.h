/* Sound calls of the public functions, whose arguments can be spoiled by name. */
#ifndef TESTS_LIMITS_PROBE_H
#define TESTS_LIMITS_PROBE_H

#include "support/harness.h"

typedef enum {
    IS_FREE,           /* any value will do */
    IS_POINTER,        /* to a handle, a text or a result on the host */
    IS_ARRAY,          /* in any memory */
    IS_OPTIONAL_ARRAY, /* or NULL */
    IS_COUNT,          /* not negative */
    IS_SIZE,           /* a count that stretches an array */
    IS_INCREMENT,      /* a size of either sign */
    IS_KEY,
    IS_LETTER,
    IS_NUMBER /* not NaN */
} argument_kind;

enum { MOST_ARGUMENTS = 24 };

typedef struct {
    const char *name;
    argument_kind kind;
} argument;

/* It replaces the argument of that name, or without a name all of that kind. */
typedef struct {
    argument target;
    int64_t integer;
    void *pointer;
} spoiler;

typedef struct public_call {
    const char *name;
    optgpu_status (*make)(void);
    struct public_call *next;
} public_call;

/* The texts last until the test ends. */
typedef struct {
    optgpu_status status;
    const char *message;
    bool changed_an_array;
    int argument_count;
    argument arguments[MOST_ARGUMENTS];
} call_result;

const public_call *first_public_call(void);

/* With a NULL `spoiled` the call is sound. */
call_result make_call(const public_call *call, optgpu_context *ctx, const spoiler *spoiled);

bool message_names(const char *message, const char *name);

/* Spoils each argument of that kind in each call. The refusal must name it, and leave all arrays alone. */
void check_refused_by_name(optgpu_context *ctx, argument_kind kind, int64_t integer, void *pointer);

/* What follows is for declaring the calls. */

/* Each call has its own. The formula is a*t[x]+b, and the callback has two parameters. */
typedef struct {
    optgpu_context *ctx;
    optgpu_model *model;
    optgpu_fit *fit, *callback_fit;
    optgpu_amp_scaler *scaler;
    optgpu_sparse *sparse;
} handles;

/* Those in `created` are destroyed after the call. */
extern handles given, created;

/* Two 4 x 4 identity matrices and their pivots, which also serve as any other numbers. */
extern const double d_values[32];
extern const float s_values[32];
extern const int64_t pivots[8];

int evaluate_line(void *user, const optgpu_request *request, const void *parameters, void *values,
                  void *jacobian);

void register_call(public_call *call);
bool is_spoiled(const char *name, argument_kind kind);
int64_t integer_argument(const char *name, argument_kind kind, int64_t sound);
void *array_argument(const char *name, argument_kind kind, const void *contents, size_t bytes);

#define STEPS(name) \
    static optgpu_status make_##name(void); \
    __attribute__((constructor)) static void register_##name(void) { \
        static public_call call = {#name, make_##name, NULL}; \
        register_call(&call); \
    } \
    static optgpu_status make_##name(void)

#define CALL(function, ...) \
    STEPS(function) { return function(__VA_ARGS__); }

#define FREE(name, sound) (is_spoiled(#name, IS_FREE), sound)
#define POINTER(name, sound) (is_spoiled(#name, IS_POINTER) ? NULL : (sound))
#define RESULT(name, type) POINTER(name, (type[OPTGPU_HINTS_TEXT_BYTES]){0})
#define ARRAY(name, contents) array_argument(#name, IS_ARRAY, contents, sizeof(contents))
#define OPTIONAL(name, contents) array_argument(#name, IS_OPTIONAL_ARRAY, contents, sizeof(contents))
#define COUNT(name, sound) integer_argument(#name, IS_COUNT, sound)
#define SIZE(name, sound) integer_argument(#name, IS_SIZE, sound)
#define INCREMENT(name) integer_argument(#name, IS_INCREMENT, 1)
#define KEY(name, type, sound) ((type)integer_argument(#name, IS_KEY, sound))
#define LETTER(name, sound) ((char)integer_argument(#name, IS_LETTER, sound))
#define NUMBER(name, sound) (is_spoiled(#name, IS_NUMBER) ? NAN : (sound))

#define CTX POINTER(ctx, given.ctx)
#define DEVICE FREE(device, "cpu")
#define TYPE(name) KEY(name, optgpu_type, OPTGPU_F32)
#define LAYOUT KEY(layout, optgpu_layout, OPTGPU_COL_MAJOR)
#define SIDE(name) SIZE(name, 4)
#define MATRIX(name, contents) ARRAY(name, contents), SIDE(ld##name)
#define ITEMS(name) MATRIX(name, s_values), SIZE(stride_##name, 16)
#define VECTORS(name, contents) ARRAY(name, contents), SIZE(stride_##name, 4)

#endif
