/* Arrays on another GPU than the context's, as two devices of tests/fake-cuda report them. */
#include "limits/own_process.h"
#include "limits/probe.h"

#ifdef HAVE_CUDA
#include "gpu/cuda/driver.h"

#include <sys/mman.h>

enum { FOREIGN_BYTES = 4096 };

/* Touching it ends the process. */
static char *foreign;

static CUresult locate_on_first_device(unsigned count, CUpointer_attribute *attributes, void **values,
                                       CUdeviceptr address) {
    const bool is_foreign = address - (uintptr_t)foreign < FOREIGN_BYTES;
    for (unsigned i = 0; i < count; i++)
        *(int *)values[i] =
            is_foreign && attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? CU_MEMORYTYPE_DEVICE : 0;
    return CUDA_SUCCESS;
}

static void check_listed_arrays(optgpu_context *ctx) {
    const char *const refusal = "is in the memory of cuda:0, but this context uses cuda:1";
    float own[2][16] = {{0}};
    for (int which = 0; which < 3; which++) {
        void *lists[3][2] = {{own[0], own[0]}, {own[0], own[0]}, {own[1], own[1] + 1}};
        lists[which][1] = foreign;
        CHECK_FAILS(optgpu_gemm_batched(ctx, OPTGPU_F32, OPTGPU_F32, OPTGPU_ROW_MAJOR, OPTGPU_NO_TRANS,
                                        OPTGPU_NO_TRANS, 1, 1, 1, 1, (const void *const *)lists[0], 1,
                                        (const void *const *)lists[1], 1, 0, lists[2], 1, 2),
                    OPTGPU_INVALID_ARGUMENT, test_format("item 1: the array '%c' %s", 'a' + which, refusal));
    }
    CHECK_FAILS(optgpu_amp_clip_global_norm(ctx, 2, (const optgpu_type[]){OPTGPU_F32, OPTGPU_F32},
                                            (const int64_t[]){1, 1}, (void *[]){own[0], foreign}, 1, NULL),
                OPTGPU_INVALID_ARGUMENT, refusal);
    CHECK_EQUAL(optgpu_last_error_index(), 1);
}

/* "auto" opens the larger device for its stream, but has no compiler for it, so the CPU does the sound calls.
 */
TEST(another_devices_memory_is_refused_by_name) {
    CONTINUE_IN_OWN_PROCESS(fake_cuda_path(), "FAKE_DEVICES=2");
    optgpu_context *ctx = NULL;
    void *stream = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "auto"));
    REQUIRE_OK(optgpu_context_get_stream(ctx, &stream));
    foreign = mmap(NULL, FOREIGN_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(foreign != MAP_FAILED);
    optgpu_cuda.cuPointerGetAttributes = locate_on_first_device;
    check_refused_by_name(ctx, IS_ARRAY, 0, foreign);
    check_refused_by_name(ctx, IS_OPTIONAL_ARRAY, 0, foreign);
    check_listed_arrays(ctx);
    CHECK_FAILS(optgpu_free(ctx, foreign), OPTGPU_INVALID_ARGUMENT, "memory did not come from");
    optgpu_context_destroy(ctx);
    munmap(foreign, FOREIGN_BYTES);
}
#endif
