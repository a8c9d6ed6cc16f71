#include "faults/injector.h"

#include "core/hash.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

/* A site is the wrapper and four or five of the library's functions. */
enum { SITE_FRAMES = 7, DEEPEST_STACK = 48, NO_POINT = -1 };

typedef struct {
    fault_point *listed;
    int64_t room, passed, failing;
    bool lasts;
    fault_point injected;
} fault_plan;

static fault_plan plan;
static pthread_mutex_t plan_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool armed;
static _Atomic int64_t host_blocks, driver_objects;

void plan_survey(fault_point *points, int64_t room) {
    plan = (fault_plan){.listed = points, .room = room, .failing = NO_POINT};
}

void plan_fault(int64_t index, bool lasts) { plan = (fault_plan){.failing = index, .lasts = lasts}; }

void arm_injector(bool is_armed) { armed = is_armed; }

int64_t points_passed(void) { return plan.passed; }

const fault_point *injected_fault(void) { return plan.injected.function ? &plan.injected : NULL; }

void end_fault(void) {
    plan.failing = NO_POINT;
    plan.lasts = false;
}

holdings current_holdings(void) { return (holdings){host_blocks, driver_objects}; }

static fault_point describe_point(point_kind kind, const char *function) {
    void *callers[DEEPEST_STACK] = {NULL};
    backtrace(callers, DEEPEST_STACK);
    return (fault_point){function, kind, hash_bytes(HASH_START, callers, SITE_FRAMES * sizeof *callers),
                         hash_bytes(HASH_START, callers, sizeof callers)};
}

bool point_fails(point_kind kind, const char *function) {
    if (!atomic_load_explicit(&armed, memory_order_relaxed))
        return false;
    pthread_mutex_lock(&plan_lock);
    const int64_t index = plan.passed++;
    if (index < plan.room)
        plan.listed[index] = describe_point(kind, function);
    if (index == plan.failing)
        plan.injected = (fault_point){.function = function, .kind = kind};
    const bool fails = index == plan.failing || (plan.lasts && injected_fault() && kind == plan.injected.kind);
    pthread_mutex_unlock(&plan_lock);
    return fails;
}

/* Relaxed, or these would order the threads of every other test and hide their races from a sanitizer. */
void count_host_blocks(int change) { atomic_fetch_add_explicit(&host_blocks, change, memory_order_relaxed); }

void count_driver_objects(int change) {
    atomic_fetch_add_explicit(&driver_objects, change, memory_order_relaxed);
}
