/* What precedes a model's generated code in the fit kernel. The host defines, ahead of this file:
 *
 *   REAL_BITS, PARAMETERS, VARIABLES, WEIGHTED
 *   GROUP_THREADS
 *   TEAM                  threads that share a fit; above a subgroup they are the whole group
 *   POINT_UNROLL          points that one turn of the loop handles
 *   STAGED_POINTS         the number of points if the inputs are copied to local memory, else 0
 *   STAGED_PITCH          there, the room for one fit's values of an input,
 *   STAGED_SHARED_PITCH   for an input that all fits share,
 *   STAGED_REALS          and for everything
 *   SHARED_INPUTS         if staged, a bit for each input with stride 0,
 *   PACKED_INPUTS         and for each whose stride is the number of points
 */
#ifndef OPTGPU_OPTIM_KERNEL_HEAD_H
#define OPTGPU_OPTIM_KERNEL_HEAD_H

#include KERNEL_PRELUDE

#include "model/operations.h"

OPERATIONS(DEFINE_OPERATION)

#define INPUTS (VARIABLES + 1 + WEIGHTED)
#define OBSERVED VARIABLES
#define WEIGHT (VARIABLES + 1)

/* A call would force the whole fit out of registers. */
#define RARE INLINE
#define REALS(name, count) real name[count]

/* Unrolling keeps arrays in registers, until they are too large for that to repay the compile time. A device
 * without subgroups is a CPU, which has too few registers anyway. */
#define KEEP_ROLLED _Pragma("unroll 1")
#if PARAMETERS <= 20 && SUBGROUP_SIZE > 1
#define UNROLL _Pragma("unroll")
#else
#define UNROLL KEEP_ROLLED
#endif
#if PARAMETERS <= 10 && SUBGROUP_SIZE > 1
#define UNROLL_IN_KERNEL _Pragma("unroll")
#else
#define UNROLL_IN_KERNEL KEEP_ROLLED
#endif

#endif
