/* optgpu_fit_run_mpi: an ordinary run with an exchange, which all ranks enter and leave together. */
#include "optgpu/mpi.h"

#include "core/error.h"
#include "mpi/consensus.h"
#include "mpi/exchange.h"
#include "optim/plan.h"

/* It stands in for the arrays that a rank without rows leaves unbound. */
static const double no_rows = 0;

static void rebind(optgpu_fit *fit, const void *from, const void *to) {
    for (int k = 0; k <= fit->model->variable_count + KEY_INDEX(OPTGPU_IN_OBSERVED); k++)
        if (fit->inputs[k].values == from)
            fit->inputs[k] = (input_binding){to, 0};
    for (int k = 0; k < fit->model->table_count; k++)
        if (fit->tables[k].values == from)
            fit->tables[k] = (table_binding){to, 1};
}

static optgpu_status run_in_group(rank_group *group, optgpu_fit *fit, int64_t fits, int64_t points,
                                  void *parameters) {
    REQUIRE_POINTER(fit);
    REQUIRE_NOT_NEGATIVE(fits);
    TRY(optgpu_group_agree(group, OPTGPU_OK));
    TRY(optgpu_compare_plans(group, fit, fits));
    mpi_exchange exchange = optgpu_mpi_exchange(group);
    fit->exchange = &exchange.base;
    if (points == 0)
        rebind(fit, NULL, &no_rows);
    const optgpu_status status = optgpu_fit_run(fit, fits, points, parameters);
    rebind(fit, &no_rows, NULL);
    fit->exchange = NULL;
    return status;
}

optgpu_status optgpu_fit_run_mpi(optgpu_fit *fit, MPI_Comm comm, int64_t fits, int64_t points,
                                 void *parameters) {
    rank_group group;
    TRY(optgpu_group_open(&group, comm));
    const optgpu_status status =
        optgpu_group_agree(&group, run_in_group(&group, fit, fits, points, parameters));
    optgpu_group_close(&group);
    return status;
}

optgpu_status optgpu_fit_run_mpi_fortran(optgpu_fit *fit, int comm, int64_t fits, int64_t points,
                                         void *parameters) {
    TRY(optgpu_require_running_mpi());
    return optgpu_fit_run_mpi(fit, MPI_Comm_f2c(comm), fits, points, parameters);
}

optgpu_status optgpu_fit_abandon_mpi(MPI_Comm comm, optgpu_status failure) {
    if (failure == OPTGPU_OK)
        failure = FAIL(OPTGPU_INVALID_ARGUMENT, "the run was abandoned, but failure is OPTGPU_OK");
    rank_group group;
    TRY(optgpu_group_open(&group, comm));
    const optgpu_status status = optgpu_group_agree(&group, failure);
    optgpu_group_close(&group);
    return status;
}

optgpu_status optgpu_fit_abandon_mpi_fortran(int comm, optgpu_status failure) {
    TRY(optgpu_require_running_mpi());
    return optgpu_fit_abandon_mpi(MPI_Comm_f2c(comm), failure);
}
