/* Fits one decay to measurements that are spread over MPI ranks. Usage: mpirun -np 4 mpi_fit */
#include "random.h"

#include <optgpu.h>
#include <optgpu/mpi.h>
#include <stdio.h>

enum { POINTS_PER_RANK = 100000 };

static double x[POINTS_PER_RANK], y[POINTS_PER_RANK];

/* A rank that returned from here would leave the others waiting. */
static void check(optgpu_status status) {
    if (status != OPTGPU_OK) {
        fprintf(stderr, "error: %s\n", optgpu_last_error());
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
}

int main(int argc, char **argv) {
    int rank = 0, ranks = 0, thread_support = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Each rank measures its own stretch of time. */
    uint64_t seed = (uint64_t)rank;
    for (int i = 0; i < POINTS_PER_RANK; i++) {
        x[i] = 8 * (rank + (double)i / POINTS_PER_RANK) / ranks;
        y[i] = 5 * exp(-0.505 * x[i]) + 1 + 0.1 * random_normal(&seed);
    }

    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    double values[] = {1, 1, 0}, errors[3];
    check(optgpu_context_create(&ctx, NULL));
    check(optgpu_model_parse(&model, "a*exp(-b*x)+c", "a,b,c"));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_variable(fit, "x", x, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));

    /* All ranks get the same status, message and values. */
    const optgpu_status status = optgpu_fit_run_mpi(fit, MPI_COMM_WORLD, 1, POINTS_PER_RANK, values);
    if (rank == 0 && status != OPTGPU_OK) {
        fprintf(stderr, "error: %s\n", optgpu_last_error());
    } else if (rank == 0) {
        printf("%d ranks of %d points\n", ranks, POINTS_PER_RANK);
        for (int j = 0; j < 3; j++)
            printf("%c = %.5f +- %.5f\n", "abc"[j], values[j], errors[j]);
    }
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    MPI_Finalize();
    return status != OPTGPU_OK;
}
