/* Starts the scenarios of ranks/ on this host. $MPIRUN may name another mpirun than the one in $PATH. */
#include "support/harness.h"

#include <sys/wait.h>

enum { LONGEST_OUTPUT = 1 << 14, COMMAND_NOT_FOUND = 127 };

/* Open MPI keeps memory that the leak checker would report. */
#define SETTINGS \
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 " \
    "ASAN_OPTIONS=\"$ASAN_OPTIONS:detect_leaks=0\""
#define OPTIONS \
    "--host localhost --oversubscribe --bind-to none --timeout 120 --mca pml ob1 --mca btl self,vader " \
    "--mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo --mca plm isolated"

static const char *run_on_ranks(int ranks, const char *program, const char *argument) {
    const char *path = test_format("%s/%s", build_folder(), program);
    skip_unless_built(program, "this build has no MPI for that language");
    skip_without_fp64();
    REQUIRE(setenv("RANK_PROGRAM", path, 1) == 0);
    const char *command = test_format("OPTGPU_DEVICE=%s " SETTINGS " \"${MPIRUN:-mpirun}\" " OPTIONS
                                      " -np %d \"$RANK_PROGRAM\" %s 2>&1 </dev/null",
                                      optgpu_context_device(test_context()), ranks, argument);
    FILE *pipe = popen(command, "r");
    REQUIRE(pipe);
    char *output = test_memory(LONGEST_OUTPUT + 1);
    const size_t length = fread(output, 1, LONGEST_OUTPUT, pipe);
    const int status = pclose(pipe);
    if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_NOT_FOUND && !strstr(output, "shared libraries"))
        skip_test("mpirun is not installed");
    CHECK_THAT(status == 0 && length > 0, "%d ranks ended with %d: %s", ranks, status, output);
    return output;
}

static void check_scenario(int ranks, const char *name) {
    CHECK_CONTAINS(run_on_ranks(ranks, "tests/mpi/ranks/main", name), "all ranks passed");
}

TEST(one_to_four_ranks_give_the_answer_of_one_process) {
    for (int ranks = 1; ranks <= 4; ranks++)
        check_scenario(ranks, "answers");
}

TEST(bounds_losses_batches_and_callbacks_work_across_ranks) { check_scenario(3, "features"); }

TEST(a_failure_on_one_rank_ends_the_fit_on_all) { check_scenario(3, "failures"); }

TEST(each_failed_allocation_on_one_rank_ends_the_fit_on_all) { check_scenario(3, "exhaustion"); }

TEST(fortran_ranks_share_a_fit_and_a_refusal) {
    CHECK_CONTAINS(run_on_ranks(3, "tests/fortran/mpi_ranks_f90", ""), "checks passed");
}

static void check_example(const char *program) {
    const char *output = run_on_ranks(2, program, "");
    CHECK_CONTAINS(output, "2 ranks");
    CHECK_CONTAINS(output, "b = 0.50");
}

TEST(the_mpi_example_recovers_its_parameters) { check_example("examples/optim/mpi_fit"); }

TEST(the_fortran_mpi_example_recovers_its_parameters) { check_example("examples/optim/mpi_fit_f90"); }
