/* Lists this machine's devices, and says why CUDA cannot be used if it cannot. */
#include "check.h"

static void describe(const char *id) {
    char name[OPTGPU_DEVICE_TEXT_BYTES], driver[OPTGPU_DEVICE_TEXT_BYTES],
        architecture[OPTGPU_DEVICE_TEXT_BYTES];
    int64_t units = 0, bytes = 0;
    check(optgpu_device_get_text(id, OPTGPU_DEVICE_NAME, name, sizeof name));
    check(optgpu_device_get_text(id, OPTGPU_DEVICE_DRIVER, driver, sizeof driver));
    check(optgpu_device_get_text(id, OPTGPU_DEVICE_ARCHITECTURE, architecture, sizeof architecture));
    check(optgpu_device_get_int(id, OPTGPU_DEVICE_COMPUTE_UNITS, &units));
    check(optgpu_device_get_int(id, OPTGPU_DEVICE_MEMORY_BYTES, &bytes));
    printf("%s: %s, %s, %s, %lld compute units, %lld MiB\n", id, name, architecture, driver, (long long)units,
           (long long)(bytes >> 20));
}

int main(void) {
    int64_t count = 0;
    check(optgpu_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        char id[OPTGPU_DEVICE_TEXT_BYTES];
        check(optgpu_device_id(index, id, sizeof id));
        describe(id);
    }
    optgpu_context *ctx = NULL;
    if (optgpu_context_create(&ctx, "cuda") != OPTGPU_OK)
        printf("CUDA cannot be used: %s\n", optgpu_last_error());
    optgpu_context_destroy(ctx);
    return 0;
}
