/* Fits whose rows are spread over MPI ranks. Link liboptgpu_mpi.a before liboptgpu.a. optgpu.h leaves this
 * header out, so that other programs need no MPI. */
#ifndef OPTGPU_MPI_H
#define OPTGPU_MPI_H

#include "optgpu/fit.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* optgpu_fit_run for all ranks of `comm` together. `points` and the per-point arrays are this rank's own rows
 * of each fit; with no points, those arrays may be unbound. `fits`, the type, the parameter count, the bounds
 * and the options of the iteration must be the same everywhere. The start is rank 0's.
 *
 * All ranks get the same parameters, outputs, status and message, but the residuals of their own rows. A
 * failure or a cancel on one rank ends the call on all. */
optgpu_status optgpu_fit_run_mpi(optgpu_fit *fit, MPI_Comm comm, int64_t fits, int64_t points,
                                 void *parameters);

/* The same for a Fortran communicator: an INTEGER, or the MPI_VAL of a TYPE(MPI_Comm). */
optgpu_status optgpu_fit_run_mpi_fortran(optgpu_fit *fit, int comm, int64_t fits, int64_t points,
                                         void *parameters);

/* For a rank that failed to prepare its plan, in place of the run that the others enter. All ranks then return
 * `failure`, which is not OPTGPU_OK, with this thread's last error. */
optgpu_status optgpu_fit_abandon_mpi(MPI_Comm comm, optgpu_status failure);

/* The same for a Fortran communicator. */
optgpu_status optgpu_fit_abandon_mpi_fortran(int comm, optgpu_status failure);

#ifdef __cplusplus
}
#endif

#endif
