#include "gpu/mock_device.h"

#include "core/error.h"
#include "support/harness.h"

enum { MOST_COMMANDS = 8 };

typedef struct {
    mock_command commands[MOST_COMMANDS];
    int count;
} mock_stream;

mock_counters mock;

static optgpu_status maybe_fail(void) {
    return mock.calls_until_failure > 0 && --mock.calls_until_failure == 0
               ? FAIL(OPTGPU_DEVICE_ERROR, "the mock failed")
               : OPTGPU_OK;
}

static optgpu_status describe(int ordinal, device_description *description) {
    *description = (device_description){
        .compute_units = 1 + ordinal, .memory_bytes = KIB * MIB, .largest_allocation = KIB * MIB};
    return OPTGPU_OK;
}

static optgpu_status open_device(int ordinal, void **device) {
    (void)ordinal;
    *device = &mock;
    return OPTGPU_OK;
}

static void close_device(void *device) { CHECK(device == &mock); }

static optgpu_status allocate(void *device, memory_kind kind, int64_t bytes, void **memory) {
    TRY(maybe_fail());
    *memory = malloc((size_t)bytes);
    REQUIRE(*memory);
    memset(*memory, 0x70 + (int)kind, (size_t)bytes);
    ((mock_counters *)device)->live_blocks++;
    return OPTGPU_OK;
}

static void release(void *device, memory_kind kind, void *memory) {
    (void)kind;
    ((mock_counters *)device)->live_blocks--;
    free(memory);
}

static optgpu_status create_stream(void *device, void **stream) {
    (void)device;
    *stream = test_memory(sizeof(mock_stream));
    return OPTGPU_OK;
}

static void destroy_stream(void *device, void *stream) { CHECK(device && ((mock_stream *)stream)->count == 0); }

static optgpu_status launch(void *device, void *stream, const kernel_launch *request) {
    mock_stream *queue = stream;
    REQUIRE(device && queue->count < MOST_COMMANDS);
    TRY(maybe_fail());
    queue->commands[queue->count++] = *(const mock_command *)request->argument;
    return OPTGPU_OK;
}

static void run_copy(char *const *addresses, const int64_t *numbers) {
    memcpy(addresses[0], addresses[1], (size_t)numbers[0]);
}

static optgpu_status copy(void *device, void *stream, void *to, const void *from, int64_t bytes) {
    return launch(device, stream,
                  &(kernel_launch){.argument = &(mock_command){run_copy, {to, (char *)from}, {bytes}}});
}

static optgpu_status synchronize(void *device, void *stream) {
    (void)device;
    mock_stream *queue = stream;
    for (int i = 0; i < queue->count; i++)
        queue->commands[i].run(queue->commands[i].addresses, queue->commands[i].numbers);
    queue->count = 0;
    return OPTGPU_OK;
}

static optgpu_status find_compiler(void *device, const char **identity) {
    (void)device;
    *identity = "mock";
    return OPTGPU_OK;
}

/* A kernel is a copy of its source. */
static optgpu_status compile(void *device, const char *source, kernel_binary *binary) {
    ((mock_counters *)device)->compilations++;
    *binary = (kernel_binary){strdup(source), strlen(source) + 1};
    return binary->bytes ? OPTGPU_OK : FAIL_NO_MEMORY("a kernel");
}

static optgpu_status load(void *device, const kernel_binary *binary, const char *entry, void **kernel) {
    (void)entry;
    *kernel = strndup(binary->bytes, binary->size);
    ((mock_counters *)device)->loaded_kernels += *kernel != NULL;
    return *kernel ? OPTGPU_OK : FAIL_NO_MEMORY("a kernel");
}

static void unload(void *device, void *kernel) {
    ((mock_counters *)device)->loaded_kernels--;
    free(kernel);
}

gpu_session *open_mock_session(void) {
    static const gpu_backend backend = {.name = "mock",
                                        .describe = describe,
                                        .open = open_device,
                                        .close = close_device,
                                        .allocate = allocate,
                                        .release = release,
                                        .create_stream = create_stream,
                                        .destroy_stream = destroy_stream,
                                        .copy = copy,
                                        .synchronize = synchronize,
                                        .find_compiler = find_compiler,
                                        .compile = compile,
                                        .load = load,
                                        .unload = unload,
                                        .launch = launch};
    gpu_session *session = NULL;
    mock = (mock_counters){0};
    REQUIRE_OK(optgpu_session_open((device_ref){&backend, 0}, &session));
    return session;
}
