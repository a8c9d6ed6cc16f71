#include "gpu/level_zero/compiler.h"

#include "core/error.h"
#include "core/sizes.h"
#include "gpu/dynamic.h"
#include "gpu/embedded.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ocloc_api.h is for C++ only. These are never linked; they give the functions' types. */
int oclocInvoke(unsigned argument_count, const char *const *arguments, uint32_t source_count,
                const char *const *sources, const uint64_t *source_sizes, const char *const *source_names,
                uint32_t header_count, const char *const *headers, const uint64_t *header_sizes,
                const char *const *header_names, uint32_t *output_count, char ***outputs,
                uint64_t **output_sizes, char ***output_names);
int oclocFreeOutput(uint32_t *output_count, char ***outputs, uint64_t **output_sizes, char ***output_names);

#define OCLOC_FUNCTIONS(X) X(oclocInvoke) X(oclocFreeOutput)

typedef struct {
    OCLOC_FUNCTIONS(DECLARE_FUNCTION)
} ocloc_api;

typedef struct {
    uint32_t count;
    char **contents;
    uint64_t *sizes;
    char **names;
} output_files;

static ocloc_api ocloc;
static char version[64];

/* ocloc makes no promise about threads, so it runs one call at a time. */
static pthread_mutex_t ocloc_lock = PTHREAD_MUTEX_INITIALIZER;

/* An absent file is empty. */
static kernel_binary find_output(const output_files *files, const char *ending) {
    static char nothing[] = "";
    for (uint32_t i = 0; i < files->count; i++) {
        const size_t length = strlen(files->names[i]);
        if (length >= strlen(ending) && strcmp(files->names[i] + length - strlen(ending), ending) == 0)
            return (kernel_binary){files->contents[i], files->sizes[i]};
    }
    return (kernel_binary){nothing, 0};
}

static void free_outputs(output_files *files) {
    ocloc.oclocFreeOutput(&files->count, &files->contents, &files->sizes, &files->names);
}

static optgpu_status load(void) {
    const char *chosen = secure_getenv("OPTGPU_OCLOC");
    void *library = dlopen(chosen && *chosen ? chosen : "libocloc.so", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(
            OPTGPU_DEVICE_UNAVAILABLE,
            "libocloc, Intel's kernel compiler, was not found (%s); install intel-opencl-icd or intel-ocloc, "
            "or set OPTGPU_OCLOC to the path of libocloc.so",
            dlerror());
    const char *missing = LOOK_UP(OCLOC_FUNCTIONS, ocloc, library);
    if (missing) {
        dlclose(library);
        return FAIL(OPTGPU_DEVICE_UNAVAILABLE, "this libocloc lacks %s; update it", missing);
    }
    const char *const arguments[] = {"ocloc", "query", "OCL_DRIVER_VERSION"};
    output_files files = {0};
    ocloc.oclocInvoke(COUNT_OF(arguments), arguments, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, &files.count,
                      &files.contents, &files.sizes, &files.names);
    const kernel_binary answer = find_output(&files, "OCL_DRIVER_VERSION");
    snprintf(version, sizeof version, "ocloc %.*s", (int)answer.size, answer.bytes);
    free_outputs(&files);
    return OPTGPU_OK;
}

optgpu_status optgpu_ocloc_find(int subgroup_size, char identity[COMPILER_IDENTITY_BYTES]) {
    pthread_mutex_lock(&ocloc_lock);
    const optgpu_status status = version[0] != '\0' ? OPTGPU_OK : load();
    pthread_mutex_unlock(&ocloc_lock);
    if (status == OPTGPU_OK)
        snprintf(identity, COMPILER_IDENTITY_BYTES, "%s for subgroups of %d", version, subgroup_size);
    return status;
}

static optgpu_status take_result(int result, const output_files *files, kernel_binary *binary) {
    const kernel_binary spirv = find_output(files, ".spv"), log = find_output(files, "stdout.log");
    if (result != 0 || spirv.size == 0)
        return FAIL(OPTGPU_DEVICE_ERROR, "ocloc could not compile a kernel (code %d): %.*s", result,
                    (int)log.size, log.bytes);
    *binary = (kernel_binary){malloc(spirv.size), spirv.size};
    if (!binary->bytes)
        return FAIL_NO_MEMORY("a kernel");
    memcpy(binary->bytes, spirv.bytes, spirv.size);
    return OPTGPU_OK;
}

optgpu_status optgpu_ocloc_compile(int subgroup_size, const char *source, kernel_binary *binary) {
    uint64_t *header_sizes = calloc((size_t)optgpu_embedded_count, sizeof *header_sizes);
    if (!header_sizes)
        return FAIL_NO_MEMORY("a kernel");
    for (int i = 0; i < optgpu_embedded_count; i++)
        header_sizes[i] = strlen(optgpu_embedded_texts[i]) + 1;
    char options[256];
    snprintf(options, sizeof options,
             "-cl-std=CL1.2 %s -DKERNEL_PRELUDE=<gpu/level_zero/prelude.h> -DSUBGROUP_SIZE=%d",
             EXACT_DIVISION_OPTION, subgroup_size);
    /* The SPIR-V suits every device. Naming pvc only makes the front end accept fp64. */
    const char *const name = "generated.cl";
    const char *const arguments[] = {"ocloc",   "compile", "-q",        "-file",    name,
                                     "-device", "pvc",     "-spv_only", "-options", options};
    const uint64_t size = strlen(source) + 1;
    output_files files = {0};
    pthread_mutex_lock(&ocloc_lock);
    const int result =
        ocloc.oclocInvoke(COUNT_OF(arguments), arguments, 1, &source, &size, &name,
                          (uint32_t)optgpu_embedded_count, optgpu_embedded_texts, header_sizes,
                          optgpu_embedded_names, &files.count, &files.contents, &files.sizes, &files.names);
    const optgpu_status status = take_result(result, &files, binary);
    free_outputs(&files);
    pthread_mutex_unlock(&ocloc_lock);
    free(header_sizes);
    return status;
}
