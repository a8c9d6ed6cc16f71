/* Runs the registered tests under CUnit. Usage: run --list | run [SUITE | SUITE/TEST]... */
#include "gpu/devices.h"
#include "support/harness.h"

#include <CUnit/CUnit.h>
#include <ftw.h>
#include <limits.h>
#include <setjmp.h>

enum { MOST_TESTS = 1024, NAME_BYTES = 160, MOST_FAILURES_SHOWN = 10 };

typedef struct {
    char name[NAME_BYTES];
    void (*run)(void);
} test_case;

typedef struct allocation {
    struct allocation *next;
    max_align_t contents[];
} allocation;

static test_case tests[MOST_TESTS];
static int test_count;
static const test_case *running;
static const char *skip_reason;
static jmp_buf abandoned;
static allocation *allocations;
static optgpu_context *shared_context;
static char scratch[PATH_MAX];

void register_test(const char *file, const char *name, void (*run)(void)) {
    if (test_count == MOST_TESTS)
        abort();
    const char *suite = strchr(file, '/') + 1;
    snprintf(tests[test_count].name, NAME_BYTES, "%.*s/%s", (int)strcspn(suite, "/"), suite, name);
    tests[test_count++].run = run;
}

void mark_skipped(const char *reason) { skip_reason = reason; }

void abandon_test(void) { longjmp(abandoned, 1); }

void *test_memory(int64_t bytes) {
    allocation *added = calloc(1, sizeof *added + (size_t)bytes);
    REQUIRE(added);
    added->next = allocations;
    allocations = added;
    return added->contents;
}

static bool has_fp64(const char *device) {
    int64_t value = 0;
    return optgpu_device_get_int(device, OPTGPU_DEVICE_HAS_FP64, &value) == OPTGPU_OK && value;
}

/* "auto" would keep most tests' small fits off the GPU. */
optgpu_context *test_context(void) {
    if (!shared_context) {
        const char *chosen = getenv("OPTGPU_DEVICE");
        if (!chosen || !*chosen || strcmp(chosen, "auto") == 0) {
            char best[DEVICE_ID_BYTES];
            optgpu_device_format(optgpu_device_best(), best);
            if (has_fp64(best) && optgpu_context_create(&shared_context, best) == OPTGPU_OK)
                return shared_context;
            chosen = "cpu";
        }
        REQUIRE_OK(optgpu_context_create(&shared_context, chosen));
    }
    return shared_context;
}

bool test_device_is_gpu(void) { return strcmp(optgpu_context_device(test_context()), "cpu") != 0; }

bool test_device_compiles_slowly(void) {
    int64_t subgroup = 0;
    if (test_device_is_gpu())
        REQUIRE_OK(optgpu_device_get_int(optgpu_context_device(test_context()), OPTGPU_DEVICE_SUBGROUP_SIZE,
                                         &subgroup));
    return subgroup == 1;
}

bool test_device_has_fp64(void) { return has_fp64(optgpu_context_device(test_context())); }

void skip_without_gpu(void) {
    if (!test_device_is_gpu())
        skip_test("it needs a GPU");
}

void skip_without_fp64(void) {
    if (!test_device_has_fp64())
        skip_test("the device has no fp64");
}

const char *scratch_folder(void) { return scratch; }

static void run_current(void) {
    if (setjmp(abandoned) == 0)
        running->run();
}

typedef struct {
    int passed, failed, skipped;
} totals;

static void run_one(CU_pSuite suite, const test_case *test, totals *count) {
    running = test;
    skip_reason = NULL;
    CU_run_test(suite, CU_add_test(suite, test->name, run_current));
    const bool failed = CU_get_number_of_failures() > 0 || (!skip_reason && CU_get_number_of_asserts() == 0);
    if (failed)
        printf("FAILED   %s\n", test->name);
    else if (skip_reason)
        printf("skipped  %s: %s\n", test->name, skip_reason);
    else
        printf("ok       %s\n", test->name);
    ++*(failed ? &count->failed : skip_reason ? &count->skipped : &count->passed);
    int shown = 0;
    for (CU_pFailureRecord f = CU_get_failure_list(); f && shown++ < MOST_FAILURES_SHOWN; f = f->pNext)
        printf("    %s:%u: %s\n", f->strFileName, f->uiLineNumber, f->strCondition);
    fflush(stdout);
    while (allocations) {
        allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
}

static bool is_selected(const char *name, const char *selection) {
    const size_t length = strlen(selection);
    return length == 0 ||
           (strncmp(name, selection, length) == 0 && (name[length] == '/' || name[length] == '\0'));
}

static void run_selected(CU_pSuite suite, const char *selection, totals *count) {
    bool any = false;
    for (int i = 0; i < test_count; i++) {
        if (is_selected(tests[i].name, selection)) {
            run_one(suite, &tests[i], count);
            any = true;
        }
    }
    if (!any) {
        printf("There is no suite or test '%s'; the suites are the folders under tests/.\n", selection);
        count->failed++;
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

int main(int argc, char **argv) {
    const char *selection = argc > 1 ? argv[1] : "";
    if (strcmp(selection, "--list") == 0) {
        for (int i = 0; i < test_count; i++)
            puts(tests[i].name);
        return 0;
    }
    snprintf(scratch, sizeof scratch, "%s/optgpu-tests-XXXXXX", P_tmpdir);
    if (!mkdtemp(scratch) || setenv("XDG_CACHE_HOME", scratch, 1) != 0 ||
        CU_initialize_registry() != CUE_SUCCESS) {
        perror("setting up the tests");
        return 2;
    }
    CU_pSuite suite = CU_add_suite("optgpu", NULL, NULL);
    totals count = {0, 0, 0};
    run_selected(suite, selection, &count);
    for (int i = 2; i < argc; i++)
        run_selected(suite, argv[i], &count);
    if (shared_context)
        printf("device: %s\n", optgpu_context_device(shared_context));
    optgpu_context_destroy(shared_context);
    CU_cleanup_registry();
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    printf("%d passed, %d failed, %d skipped\n", count.passed, count.failed, count.skipped);
    return count.failed > 0;
}
