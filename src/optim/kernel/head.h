/* What precedes a model's generated code in a kernel. The host defines, ahead of this file:
 *
 *   REAL_BITS, PARAMETERS, VARIABLES, TABLES, GROUP_THREADS
 *   INPUTS                the variables, then the observations and sigma if the job has them
 *   RAGGED                whether there are offsets
 *   NARROW_TYPE           the optgpu_type of mixed precision, for the kernel that converts to it
 *
 * A kernel that holds no model gets one parameter. The following leave out what a job does not use:
 *
 *   LOSS, CONSTRAINED, SKIPS_MISSING, WANTS_ERRORS
 *   MUTED_BY              the masks of model/muting.h, as an initialiser
 *   COLUMNS_OF_ONES       a bit for each column that the quick program makes 1 at every point
 *   ONLY_PLAIN_STEPS      see iteration/progress.h
 *   TEAM                  threads that share a fit; above a subgroup they are the whole group
 *   RESIDENT_GROUPS       how many a compute unit must have registers for
 *   POINT_RUN             neighbouring points that a thread takes together; 1 unless they are staged
 *   RUN_UNROLL            runs that one turn of the loop handles
 *   STAGED_POINTS         if the inputs are copied to local memory, the number of points, or if ragged a bound
 *                         on it; else 0
 *   STAGED_PITCH          there, the room for one fit's values of an input,
 *   STAGED_SHARED_PITCH   for an input that all fits share,
 *   STAGED_REALS          and for everything
 *   SHARED_INPUTS         if staged, a bit for each input with stride 0,
 *   PACKED_INPUTS         and for each whose stride is the number of points
 */
#ifndef OPTGPU_OPTIM_KERNEL_HEAD_H
#define OPTGPU_OPTIM_KERNEL_HEAD_H

/* Exact roots and quotients have slow paths, with which the iteration overflows the instruction cache. */
#define BRANCHLESS_FP64

#include KERNEL_PRELUDE

#include "model/operations.h"
#include "model/table.h"

OPERATIONS(DEFINE_OPERATION)

#define OBSERVED VARIABLES
#define WEIGHT (VARIABLES + 1)
#define WEIGHTED (INPUTS > WEIGHT)
#define LOSS_OF(fit) LOSS
#define IS_CONSTRAINED(fit) CONSTRAINED

/* On a GPU a call would force the whole fit out of registers. A device without subgroups is a CPU, whose
 * compiler is much quicker with small functions. */
#if SUBGROUP_SIZE > 1
#define RARE INLINE
#else
#define RARE static __attribute__((noinline))
#endif
#define ARRAY(type, name, count) type name[count]

/* Unrolling keeps arrays in registers, until they are too large for that to repay the compile time. A CPU has
 * too few registers anyway. */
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
