#include "faults/sweep.h"

#include "faults/elements.h"
#include "faults/injector.h"
#include "random.h"

#include <inttypes.h>

enum { MOST_POINTS = 1 << 15, USUAL_VISITS = 8 };

/* Bit i puts array i in device memory. */
enum { ALL_ON_HOST = 0, ALL_ON_DEVICE = 0x3f, SOME_ON_DEVICE = 0x19 };

typedef struct {
    const scenario *scenario;
    optgpu_context *ctx;
    int placement;
    int64_t bytes; /* of each array */
    scenario_arrays arrays;
    char *start, *wanted, *found; /* all of the arrays, end to end */
    char label[256];
} sweep;

static sweep current;
static bool has_repeated;
static uint64_t failed_sites[MOST_POINTS];
static int failed_site_count;

static int64_t all_bytes(void) { return SCENARIO_ARRAYS * current.bytes; }

static bool is_on_device(int array) { return current.placement >> array & 1; }

static void reset_arrays(void) {
    for (int i = 0; i < SCENARIO_ARRAYS; i++)
        REQUIRE_OK(
            optgpu_copy(current.ctx, current.arrays.each[i], current.start + i * current.bytes, current.bytes));
}

static void read_arrays(char *to) {
    for (int i = 0; i < SCENARIO_ARRAYS; i++)
        REQUIRE_OK(optgpu_copy(current.ctx, to + i * current.bytes, current.arrays.each[i], current.bytes));
}

static const char *fault_name(void) { return injected_fault() ? injected_fault()->function : "nothing"; }

#define CHECK_TRIAL(condition, format, ...) \
    CHECK_THAT(condition, "%s (%s failed): " format, current.label, fault_name(), __VA_ARGS__)

void begin_step(void) {
    optgpu_set_last_error("", -1);
    arm_injector(true);
}

static bool explains_fault(optgpu_status status, const char *message) {
    if (injected_fault()->kind != DRIVER_CALL)
        return status == OPTGPU_OUT_OF_MEMORY && strstr(message, "memory");
    return (status == OPTGPU_DEVICE_ERROR || status == OPTGPU_DEVICE_UNAVAILABLE) && *message;
}

/* The caller may free its host arrays as soon as a call has failed. */
static void check_host_arrays_are_at_rest(void) {
    for (int i = 0; i < SCENARIO_ARRAYS; i++)
        if (!is_on_device(i))
            memcpy(current.found + i * current.bytes, current.arrays.each[i], (size_t)current.bytes);
    REQUIRE_OK(optgpu_synchronize(current.ctx));
    for (int i = 0; i < SCENARIO_ARRAYS; i++)
        if (!is_on_device(i))
            CHECK_TRIAL(
                memcmp(current.found + i * current.bytes, current.arrays.each[i], (size_t)current.bytes) == 0,
                "array %d was written after the call returned", i);
}

bool must_repeat_step(optgpu_status status, const char *call) {
    arm_injector(false);
    if (status == OPTGPU_OK)
        return false;
    const char *message = optgpu_last_error();
    const bool may_fail = injected_fault() && !has_repeated;
    CHECK_TRIAL(may_fail && explains_fault(status, message), "%.40s gave%s %d, \"%s\"", call,
                has_repeated ? ", the second time," : "", (int)status, message);
    if (!may_fail)
        abandon_test();
    has_repeated = true;
    end_fault();
    check_host_arrays_are_at_rest();
    reset_arrays();
    return true;
}

/* Returns how much more is held afterwards. The pools start empty, so that they have to allocate. */
static holdings run_scenario(char *results) {
    reset_arrays();
    REQUIRE_OK(optgpu_trim(current.ctx));
    const holdings before = current_holdings();
    has_repeated = false;
    current.scenario->run(current.ctx, &current.arrays, current.scenario);
    read_arrays(results);
    REQUIRE_OK(optgpu_trim(current.ctx));
    const holdings after = current_holdings();
    return (holdings){after.host - before.host, after.driver - before.driver};
}

static void run_trial(int64_t index, bool lasts) {
    snprintf(current.label, sizeof current.label, "%s, device arrays 0x%x, %s point %" PRId64,
             current.scenario->name, (unsigned)current.placement, lasts ? "from" : "at", index);
    plan_fault(index, lasts);
    holdings kept = run_scenario(current.found);
    const bool is_right = memcmp(current.found, current.wanted, (size_t)all_bytes()) == 0 ||
                          (!has_repeated && differ_by_rounding(current.found, current.wanted, all_bytes(),
                                                               current.scenario->type));
    CHECK_TRIAL(is_right, "the answer differs %s", has_repeated ? "the second time" : "without an error");
    /* A fallback may have loaded a kernel, but only a leak grows again. */
    if (kept.host != 0 || kept.driver != 0) {
        plan_fault(index, lasts);
        kept = run_scenario(current.found);
    }
    CHECK_TRIAL(kept.host == 0 && kept.driver == 0,
                "%" PRId64 " host blocks and %" PRId64 " driver objects leak", kept.host, kept.driver);
}

static bool is_new_site(uint64_t site) {
    for (int i = 0; i < failed_site_count; i++)
        if (failed_sites[i] == site)
            return false;
    REQUIRE(failed_site_count < MOST_POINTS);
    failed_sites[failed_site_count++] = site;
    return true;
}

static bool is_worth_failing(const fault_point *points, int64_t index) {
    const char *most_visits = getenv("TEST_FAULT_VISITS");
    if (!most_visits && test_device_is_gpu())
        return is_new_site(points[index].site);
    int64_t visits = 0;
    for (int64_t i = 0; i < index; i++)
        visits += points[i].stack == points[index].stack;
    return visits < (most_visits ? strtoll(most_visits, NULL, 10) : USUAL_VISITS);
}

static void fail_each_point(void) {
    static fault_point points[MOST_POINTS];
    snprintf(current.label, sizeof current.label, "%s, device arrays 0x%x", current.scenario->name,
             (unsigned)current.placement);
    /* The first run loads the kernels. */
    plan_survey(NULL, 0);
    run_scenario(current.wanted);
    plan_survey(points, MOST_POINTS);
    run_scenario(current.found);
    const int64_t count = points_passed();
    REQUIRE(count <= MOST_POINTS && memcmp(current.found, current.wanted, (size_t)all_bytes()) == 0);
    for (int64_t i = 0; i < count; i++) {
        if (!is_worth_failing(points, i))
            continue;
        run_trial(i, false);
        /* Memory that has run out tends to stay so. */
        if (points[i].kind != DRIVER_CALL)
            run_trial(i, true);
    }
}

static void make_start(const scenario *s) {
    const int64_t m = larger(s->m, 1), n = larger(s->n, 1), k = larger(s->k, 1);
    current.bytes = 8 * larger(s->count, 1) * larger(m * n, larger(m, n) * k);
    current.start = test_memory(all_bytes());
    current.wanted = test_memory(all_bytes());
    current.found = test_memory(all_bytes());
    scenario_arrays start;
    uint64_t seed = 1;
    for (int64_t i = 0; i < all_bytes() / type_bytes(s->type); i++)
        set_element(current.start, s->type, i, random_between(&seed, -1, 1));
    for (int i = 0; i < SCENARIO_ARRAYS; i++)
        start.each[i] = current.start + i * current.bytes;
    if (s->prepare)
        s->prepare(&start, s);
}

static void sweep_scenario(const scenario *s, optgpu_context *ctx, int placement) {
    if (s->needs_host_arrays && placement != ALL_ON_HOST)
        return;
    current = (sweep){.scenario = s, .ctx = ctx, .placement = placement};
    make_start(s);
    for (int i = 0; i < SCENARIO_ARRAYS; i++) {
        if (is_on_device(i))
            REQUIRE_OK(optgpu_malloc(test_context(), current.bytes, &current.arrays.each[i]));
        else
            current.arrays.each[i] = test_memory(current.bytes);
    }
    fail_each_point();
    for (int i = 0; i < SCENARIO_ARRAYS; i++)
        if (is_on_device(i))
            REQUIRE_OK(optgpu_free(test_context(), current.arrays.each[i]));
}

void sweep_on_test_device(const scenario *list, int count) {
    skip_without_fp64();
    const bool is_gpu = test_device_is_gpu();
    failed_site_count = 0;
    for (const scenario *s = list; s < list + count; s++) {
        sweep_scenario(s, test_context(), ALL_ON_HOST);
        if (is_gpu)
            sweep_scenario(s, test_context(), ALL_ON_DEVICE);
        if (is_gpu && getenv("TEST_FAULT_VISITS"))
            sweep_scenario(s, test_context(), SOME_ON_DEVICE);
    }
}

void sweep_on_cpu_with_device_arrays(const scenario *list, int count) {
    skip_without_gpu();
    optgpu_context *cpu = NULL;
    failed_site_count = 0;
    REQUIRE_OK(optgpu_context_create(&cpu, "cpu"));
    for (const scenario *s = list; s < list + count; s++)
        sweep_scenario(s, cpu, ALL_ON_DEVICE);
    optgpu_context_destroy(cpu);
}
