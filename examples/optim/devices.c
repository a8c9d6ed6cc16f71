/* Lists this machine's devices, and says why a kind of GPU cannot be used if it cannot. */
#include "check.h"

static long long property(const char *id, optgpu_device_property key) {
    int64_t value = 0;
    check(optgpu_device_get_int(id, key, &value));
    return value;
}

static void describe(const char *id) {
    char name[OPTGPU_DEVICE_TEXT_BYTES], driver[OPTGPU_DEVICE_TEXT_BYTES],
        architecture[OPTGPU_DEVICE_TEXT_BYTES];
    check(optgpu_device_get_text(id, OPTGPU_DEVICE_NAME, name, sizeof name));
    check(optgpu_device_get_text(id, OPTGPU_DEVICE_DRIVER, driver, sizeof driver));
    check(optgpu_device_get_text(id, OPTGPU_DEVICE_ARCHITECTURE, architecture, sizeof architecture));
    printf("%s: %s, %s, %s, %lld compute units, %lld MiB\n", id, name, architecture, driver,
           property(id, OPTGPU_DEVICE_COMPUTE_UNITS), property(id, OPTGPU_DEVICE_MEMORY_BYTES) >> 20);
    printf("    groups up to %lld, subgroups of %lld, fp16 %s, fp64 %s, matrix units %s\n",
           property(id, OPTGPU_DEVICE_LARGEST_GROUP), property(id, OPTGPU_DEVICE_SUBGROUP_SIZE),
           property(id, OPTGPU_DEVICE_HAS_FP16) ? "yes" : "no",
           property(id, OPTGPU_DEVICE_HAS_FP64) ? "yes" : "no",
           property(id, OPTGPU_DEVICE_HAS_MATRIX_UNITS) ? "yes" : "no");
}

static void explain_if_unusable(const char *device) {
    optgpu_context *ctx = NULL;
    if (optgpu_context_create(&ctx, device) != OPTGPU_OK)
        printf("%s cannot be used: %s\n", device, optgpu_last_error());
    optgpu_context_destroy(ctx);
}

int main(void) {
    int64_t count = 0;
    check(optgpu_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        char id[OPTGPU_DEVICE_TEXT_BYTES];
        check(optgpu_device_id(index, id, sizeof id));
        describe(id);
    }
    explain_if_unusable("cuda");
    explain_if_unusable("level-zero");
    return 0;
}
