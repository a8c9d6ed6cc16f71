/* Assertions for a program that runs on several ranks, and its scenarios. */
#ifndef TESTS_MPI_CHECKS_H
#define TESTS_MPI_CHECKS_H

#include "core/sizes.h"

#include <optgpu.h>
#include <optgpu/mpi.h>
#include <stdbool.h>
#include <string.h>

extern int rank, ranks;

/* A failure is printed, and the program goes on, so that no rank is left waiting. */
bool expect(bool passed, const char *file, int line, const char *what);
#define EXPECT(condition) expect(condition, __FILE__, __LINE__, #condition)
#define EXPECT_OK(call) EXPECT((call) == OPTGPU_OK)

/* Collective. */
bool is_same_on_all_ranks(const void *data, int64_t bytes);

/* Collective: whether all ranks have this status and the same message, which has `part` in it. */
bool all_fail_with(optgpu_status got, optgpu_status wanted, const char *part);

/* Zeroed, and kept until the program ends. */
void *lasting_memory(int64_t bytes);

void check_answers(void);
void check_features(void);
void check_failures(void);

/* It needs wrapped allocators, so a program that is linked to the shared libraries goes without. */
__attribute__((weak)) void check_exhaustion(void);

#endif
