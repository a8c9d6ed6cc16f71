/* Every kernel compiles for CUDA. This needs NVRTC, but no GPU. */
#include "amp/gpu.h"
#include "amp/reference.h"

#ifdef HAVE_CUDA
#include "gpu/cuda/compiler.h"

#include <cuda.h>

enum { OLDEST_ARCHITECTURE = 75 };

static void check_compiles(int architecture, const amp_sweep *sweep) {
    const builtin_kernel kernel = optgpu_amp_kernel(sweep);
    kernel_binary binary = {0};
    REQUIRE_OK(optgpu_nvrtc_compile(architecture,
                                    test_format("%s#include \"%s\"\n", kernel.source, kernel.file), &binary));
    CHECK(memmem(binary.bytes, binary.size, kernel.entry, strlen(kernel.entry)));
    free(binary.bytes);
}
#endif

TEST(amp_kernels_compile_for_every_pair_of_types) {
#ifdef HAVE_CUDA
    char identity[COMPILER_IDENTITY_BYTES];
    if (optgpu_nvrtc_find(CUDA_VERSION / 1000, OLDEST_ARCHITECTURE, identity) != OPTGPU_OK)
        SKIP("it needs NVRTC");
    if (test_device_compiles_slowly())
        SKIP("it does not concern the Level Zero test driver");
    check_compiles(OLDEST_ARCHITECTURE, &(amp_sweep){.goal = FIND_OVERFLOW});
    FOR_EACH_TYPE (from) {
        FOR_EACH_TYPE (to) {
            check_compiles((from + to) % 2 ? 90 : OLDEST_ARCHITECTURE,
                           &(amp_sweep){.x.type = from, .y.type = to});
        }
    }
#else
    SKIP("this build has no CUDA");
#endif
}
