#include "amp/checks.h"

#include "core/addressable.h"
#include "core/error.h"
#include "gpu/context.h"

optgpu_status optgpu_amp_check_array(optgpu_context *ctx, argument_names names, optgpu_type type, int64_t n,
                                     const void *base, sweep_array *array) {
    REQUIRE_POINTER(ctx);
    if ((unsigned)type > OPTGPU_BF16)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %s, but must be OPTGPU_F64, _F32, _F16 or _BF16",
                    names.type, type_name(type));
    TRY(check_element_count(names.size, n, type_bytes(type)));
    *array = (sweep_array){.type = type};
    if (n == 0)
        return OPTGPU_OK;
    if (!base)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is NULL", names.array);
    if ((uintptr_t)base % (uintptr_t)type_bytes(type) != 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is not aligned for elements of %s", names.array,
                    type_name(type));
    array->base = (char *)base;
    return optgpu_context_locate(ctx, names.array, base, &array->on_device);
}

optgpu_status optgpu_amp_check_result(optgpu_context *ctx, const char *name, const void *result) {
    bool on_device = false;
    return optgpu_context_locate(ctx, name, result, &on_device);
}
