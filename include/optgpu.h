/* optgpu: nonlinear least squares on the CPU and the GPU. This header includes the whole API. */
#ifndef OPTGPU_H
#define OPTGPU_H

#include "optgpu/amp.h"
#include "optgpu/blas.h"
#include "optgpu/callback.h"
#include "optgpu/context.h"
#include "optgpu/device.h"
#include "optgpu/fit.h"
#include "optgpu/hints.h"
#include "optgpu/jacobian.h"
#include "optgpu/linalg.h"
#include "optgpu/linalg_batched.h"
#include "optgpu/minpack.h"
#include "optgpu/model.h"
#include "optgpu/nn.h"
#include "optgpu/packed.h"
#include "optgpu/sparse.h"
#include "optgpu/status.h"
#include "optgpu/support.h"
#include "optgpu/version.h"

#endif
