#include "gpu/builtin.h"

#include "core/error.h"
#include "core/types.h"

#include <stdio.h>
#include <stdlib.h>

static void define_text(builtin_kernel *kernel, const char *name, const char *text) {
    const int written =
        snprintf(kernel->source + kernel->length, (size_t)(BUILTIN_SOURCE_BYTES - kernel->length),
                 "#define %s %s\n", name, text);
    kernel->length = (int)smaller(kernel->length + written, BUILTIN_SOURCE_BYTES - 1);
}

void optgpu_builtin_define(builtin_kernel *kernel, const char *name, int64_t value) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    define_text(kernel, name, text);
}

void optgpu_builtin_define_type(builtin_kernel *kernel, const char *name, optgpu_type type) {
    static const char *const tags[TYPE_COUNT] = {"f64", "f32", "f16", "bf16", "f32", "i8", "i32"};
    define_text(kernel, name, tags[type]);
}

static optgpu_status add_kernel(gpu_session *session, const char *key, const builtin_kernel *kernel,
                                void **added) {
    char *source = NULL;
    if ((kernel->text ? asprintf(&source, "%s%s", kernel->source, kernel->text)
                      : asprintf(&source, "%s#include \"%s\"\n", kernel->source, kernel->file)) < 0)
        return FAIL_NO_MEMORY("a kernel");
    const optgpu_status status = optgpu_session_add_kernel(session, key, source, kernel->entry, added);
    free(source);
    return status;
}

/* An embedded text never moves, so its address stands for it. */
optgpu_status optgpu_builtin_launch(gpu_session *session, void *stream, const builtin_kernel *kernel,
                                    kernel_launch launch) {
    char key[2 * BUILTIN_SOURCE_BYTES];
    snprintf(key, sizeof key, "%p %s\n%s", (const void *)kernel->text, kernel->text ? "" : kernel->file,
             kernel->source);
    launch.kernel = optgpu_recent_find(&session->kernels, key);
    if (!launch.kernel)
        TRY(add_kernel(session, key, kernel, &launch.kernel));
    return session->backend->launch(session->device, stream, &launch);
}
