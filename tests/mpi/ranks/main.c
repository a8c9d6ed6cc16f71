/* Runs one scenario on each rank. Usage: mpirun ... main SCENARIO */
#include "checks.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ALLOCATIONS = 4096 };

int rank, ranks;
static int failures, allocation_count;
static void *allocations[MOST_ALLOCATIONS];

bool expect(bool passed, const char *file, int line, const char *what) {
    if (!passed)
        printf("rank %d: %s:%d: %s (%s)\n", rank, file, line, what, optgpu_last_error());
    failures += !passed;
    return passed;
}

void *lasting_memory(int64_t bytes) {
    void *memory = allocation_count < MOST_ALLOCATIONS ? calloc(1, (size_t)bytes + 1) : NULL;
    if (!memory)
        abort();
    return allocations[allocation_count++] = memory;
}

bool is_same_on_all_ranks(const void *data, int64_t bytes) {
    void *roots = malloc((size_t)bytes);
    if (!roots)
        abort();
    MPI_Bcast(memcpy(roots, data, (size_t)bytes), (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    const bool is_same = memcmp(roots, data, (size_t)bytes) == 0;
    free(roots);
    return is_same;
}

bool all_fail_with(optgpu_status got, optgpu_status wanted, const char *part) {
    char text[1024] = "";
    snprintf(text, sizeof text, "%lld %s", (long long)optgpu_last_error_index(), optgpu_last_error());
    return is_same_on_all_ranks(text, sizeof text) && got == wanted && strstr(text, part);
}

static void check_mpi_is_needed(void) {
    EXPECT(optgpu_fit_run_mpi(NULL, MPI_COMM_WORLD, 1, 1, NULL) == OPTGPU_INVALID_ARGUMENT);
    EXPECT(optgpu_fit_run_mpi_fortran(NULL, 0, 1, 1, NULL) == OPTGPU_INVALID_ARGUMENT);
    EXPECT(strstr(optgpu_last_error(), "MPI_Init") != NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"answers", check_answers},
                     {"features", check_features},
                     {"failures", check_failures},
                     {"exhaustion", check_exhaustion}};
    check_mpi_is_needed();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* Ranks must agree although they round differently. */
    if (rank == 1) {
        setenv("OPTGPU_DEVICE", "cpu", 1);
        setenv("OPTGPU_CPU_ISA", "baseline", 1);
    }
    int found = 0;
    while (found < COUNT_OF(scenarios) && !(argc == 2 && strcmp(argv[1], scenarios[found].name) == 0))
        found++;
    if (EXPECT(found < COUNT_OF(scenarios) && scenarios[found].run))
        scenarios[found].run();
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && failures == 0)
        puts("all ranks passed");
    MPI_Finalize();
    check_mpi_is_needed();
    while (allocation_count > 0)
        free(allocations[--allocation_count]);
    return failures != 0;
}
