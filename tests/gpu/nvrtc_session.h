/* A mock device that compiles each kernel with NVRTC, and runs none. It needs no GPU. */
#ifndef TESTS_NVRTC_SESSION_H
#define TESTS_NVRTC_SESSION_H

#include "gpu/mock_device.h"
#include "support/harness.h"

/* For sm_75, say, the architecture is 75; mock.compilations counts the kernels. It ends the test as skipped
 * without NVRTC, and on a GPU, where the other tests compile and run them. */
gpu_session *open_nvrtc_session(int architecture);

#endif
