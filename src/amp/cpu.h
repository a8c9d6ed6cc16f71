/* A sweep on the CPU. */
#ifndef OPTGPU_AMP_CPU_H
#define OPTGPU_AMP_CPU_H

#include "amp/sweep.h"
#include "core/isa.h"

/* Does the elements [begin, end) of host arrays, on one thread. */
typedef amp_findings sweep_part(const amp_sweep *sweep, int64_t begin, int64_t end);

#define DECLARE_SWEEP_PARTS(isa) sweep_part optgpu_amp_sweep_part_f64_##isa, optgpu_amp_sweep_part_f32_##isa;
CPU_ISAS(DECLARE_SWEEP_PARTS)

/* Device arrays pass through host buffers. */
optgpu_status optgpu_amp_sweep_on_cpu(optgpu_context *ctx, const amp_sweep *sweep, amp_findings *found);

#endif
