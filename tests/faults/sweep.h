/* Runs a scenario once for each allocation or driver call in it, which then fails.
 *
 * A loop visits a point many times, so only the first $TEST_FAULT_VISITS from each stack of callers fail.
 * Without the variable those are 8 on the CPU, and on a GPU a test fails each site only once. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "support/harness.h"

enum { SCENARIO_ARRAYS = 6 };

/* All inputs and outputs of a scenario, each in host or device memory. */
typedef union {
    struct {
        void *a, *b, *c, *d, *e, *f;
    };
    void *each[SCENARIO_ARRAYS];
} scenario_arrays;

typedef struct scenario scenario;

struct scenario {
    const char *name;
    /* Each call of the library is in a STEP, and only the last of them may write to the arrays. */
    void (*run)(optgpu_context *ctx, const scenario_arrays *arrays, const scenario *self);
    /* Changes the host arrays, which start as numbers of `type` between -1 and 1. It may be NULL. */
    void (*prepare)(const scenario_arrays *arrays, const scenario *self);
    optgpu_type type;
    int64_t m, n, k; /* Each array has room for `count` times the product of the two largest, in doubles. */
    int64_t count;
    int variant;
    bool needs_host_arrays;
};

/* A call that fails must give the fault's status and a message, and succeed when it is made again. */
#define STEP(call) \
    do \
        begin_step(); \
    while (must_repeat_step(call, #call))

/* For a STEP whose call ends with `wanted` unless there is a fault. */
static inline optgpu_status expecting(optgpu_status wanted, optgpu_status got) {
    return got == wanted ? OPTGPU_OK : got == OPTGPU_OK ? wanted : got;
}

void begin_step(void);
bool must_repeat_step(optgpu_status status, const char *call);

/* On the test's device with host arrays; on a GPU, also with device arrays, and under that variable with both.
 */
void sweep_on_test_device(const scenario *list, int count);

/* A "cpu" context gets the memory of the test's GPU. That needs no kernels. */
void sweep_on_cpu_with_device_arrays(const scenario *list, int count);

/* Declares a test of each kind. */
#define SWEEP_TESTS(subject, list) \
    TEST(subject##_survive_each_fault) { sweep_on_test_device(list, COUNT_OF(list)); } \
    TEST(subject##_of_device_arrays_on_the_cpu_survive_each_fault) { \
        sweep_on_cpu_with_device_arrays(list, COUNT_OF(list)); \
    }

#endif
