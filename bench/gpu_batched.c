/* Batched factorizations and solves on device arrays, beside cuBLAS and cuSOLVER. */
#include "batched_work.h"

enum { ITEMS = 200000, SVD_ITEMS = 20000, TURNS = 9, SHORTEST_SIDE = 4, LONGEST_SIDE = 32 };

typedef struct {
    double seconds, residual;
} outcome;

static void run_and_wait(void *user) {
    batched_work *work = user;
    run_routine(work);
    check(optgpu_synchronize(work->matrices.ctx));
}

static outcome measure(batched_work *work, contender who) {
    double seconds[TURNS + 1];
    work->who = who;
    prepare_inputs(work);
    for (int turn = 0; turn <= TURNS; turn++)
        seconds[turn] = seconds_once(restore_inputs, run_and_wait, work);
    /* The first turn warms up. */
    qsort(seconds + 1, TURNS, sizeof *seconds, compare_seconds);
    return (outcome){seconds[1 + TURNS / 2], worst_residual(work)};
}

static void compare(batched_work *work, routine timed, optgpu_type type, int n, int count, bool also_by_rows) {
    static const char *const names[] = {"getrf", "getrs", "potrf", "potrs", "geqrf", "orgqr", "gesvdj"};
    set_problem(work, timed, type, n, count);
    const outcome ours = measure(work, OURS);
    printf("%-6s %s %3d %6d %8.3f %8.2f", names[timed], name_of(type), n, count, 1e3 * ours.seconds,
           ours.residual);
    if (timed != ORGQR && (timed != GESVDJ || n <= LONGEST_SIDE)) {
        const outcome theirs = measure(work, VENDOR);
        printf(" %8.3f %8.2f %6.2f", 1e3 * theirs.seconds, theirs.residual, theirs.seconds / ours.seconds);
    } else {
        printf(" %8s %8s %6s", "-", "-", "-");
    }
    if (also_by_rows) {
        const outcome by_rows = measure(work, OURS_BY_ROWS);
        printf(" %9.3f %8.2f", 1e3 * by_rows.seconds, by_rows.residual);
    }
    printf("\n");
    fflush(stdout);
}

static void compare_all(batched_work *work) {
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
        for (routine timed = GETRF; timed <= GESVDJ; timed++) {
            const bool takes_every_side = type == OPTGPU_F64 && (timed == GETRF || timed == POTRF);
            for (int n = SHORTEST_SIDE; n <= LONGEST_SIDE; n += takes_every_side ? 1 : n)
                compare(work, timed, type, n, timed == GESVDJ ? SVD_ITEMS : ITEMS,
                        type == OPTGPU_F64 && (n == 8 || n == 32));
        }
    }
    for (routine timed = GETRF; timed <= GESVDJ; timed++) {
        compare(work, timed, OPTGPU_F64, 50, timed == GESVDJ ? 1000 : 10000, false);
        compare(work, timed, OPTGPU_F64, 100, timed == GESVDJ ? 1000 : 10000, false);
    }
}

int main(void) {
    batched_work work = open_batched_work();
    printf("\nTimes are in ms. A residual is the worst of LAPACK's test ratios in a sample, and is good below "
           "30.\n"
           "              n  items   optgpu residual   vendor residual  ratio row-major residual\n");
    compare_all(&work);
    return 0;
}
