/* The library finds every function of a driver, compiler or vendor library with dlsym. The runner's dlsym gives
 * it a relay instead, which may fail. */
#include "core/sizes.h"
#include "faults/injector.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    UNTOUCHED,
    CALLS,
    ALLOCATES,
    CREATES,
    RELEASES, /* It never fails here, since nothing could be done about that. */
    WAITS     /* It fails after waiting, as when it reports an error of the queued work. */
} call_role;

typedef struct {
    const char *prefix;
    call_role role;
    int error;
} call_rule;

enum { CUDA_NO_MEMORY = 2, CUDA_UNKNOWN = 999, CUBLAS_FAILED = 13, CUSOLVER_FAILED = 6, NVRTC_FAILED = 11 };
enum { ZE_NO_MEMORY = 0x70000003, ZE_UNKNOWN = 0x7ffffffe, OCLOC_FAILED = -11 };

/* The first that matches applies. */
static const call_rule rules[] = {
    {"cublasGetStatusString", UNTOUCHED, 0},
    {"cublasCreate", CREATES, CUBLAS_FAILED},
    {"cublasDestroy", RELEASES, 0},
    {"cublas", CALLS, CUBLAS_FAILED},
    {"cusolverDnCreate", CREATES, CUSOLVER_FAILED},
    {"cusolverDnDestroy", RELEASES, 0},
    {"cusolver", CALLS, CUSOLVER_FAILED},
    {"cuGetError", UNTOUCHED, 0},
    {"cuCtx", UNTOUCHED, 0}, /* Failing to make the context current is a failure of the call that follows. */
    {"cuMemAlloc", ALLOCATES, CUDA_NO_MEMORY},
    {"cuMemHostAlloc", ALLOCATES, CUDA_NO_MEMORY},
    {"cuMemFree", RELEASES, 0},
    {"cuDevicePrimaryCtxRetain", CREATES, CUDA_UNKNOWN},
    {"cuDevicePrimaryCtxRelease", RELEASES, 0},
    {"cuStreamCreate", CREATES, CUDA_UNKNOWN},
    {"cuStreamDestroy", RELEASES, 0},
    {"cuStreamSynchronize", WAITS, CUDA_UNKNOWN},
    {"cuModuleLoadData", CREATES, CUDA_UNKNOWN},
    {"cuModuleUnload", RELEASES, 0},
    {"cu", CALLS, CUDA_UNKNOWN},
    {"nvrtcGetErrorString", UNTOUCHED, 0},
    {"nvrtcCreateProgram", CREATES, NVRTC_FAILED},
    {"nvrtcDestroyProgram", RELEASES, 0},
    {"nvrtc", CALLS, NVRTC_FAILED},
    {"zeMemAlloc", ALLOCATES, ZE_NO_MEMORY},
    {"zeMemFree", RELEASES, 0},
    {"zeEventPoolCreate", CREATES, ZE_UNKNOWN},
    {"zeEventPoolDestroy", RELEASES, 0},
    {"zeEventCreate", CREATES, ZE_UNKNOWN},
    {"zeEventDestroy", RELEASES, 0},
    {"zeEventHostSynchronize", WAITS, ZE_UNKNOWN},
    {"zeCommandListCreate", CREATES, ZE_UNKNOWN},
    {"zeCommandListDestroy", RELEASES, 0},
    {"zeModuleCreate", CREATES, ZE_UNKNOWN},
    {"zeModuleDestroy", RELEASES, 0},
    {"zeModuleBuildLogDestroy", UNTOUCHED, 0},
    {"zeKernelCreate", CREATES, ZE_UNKNOWN},
    {"zeKernelDestroy", RELEASES, 0},
    {"ze", CALLS, ZE_UNKNOWN},
    {"oclocInvoke", CALLS, OCLOC_FAILED},
};

/* All of these functions take only integers and pointers, and return a code. So on a 64-bit ABI one signature
 * with enough words passes on the arguments of any. */
#define SIX(X, group) X(group, 0), X(group, 1), X(group, 2), X(group, 3), X(group, 4), X(group, 5)
#define WORDS(X) SIX(X, 0), SIX(X, 1), SIX(X, 2), SIX(X, 3), SIX(X, 4)
#define PARAMETER(group, index) uintptr_t word_##group##index
#define ARGUMENT(group, index) word_##group##index
#define ELEMENT(group, index) words[6 * (group) + (index)]
typedef int (*any_function)(WORDS(PARAMETER));

typedef struct {
    const char *name;
    const call_rule *rule;
    any_function target;
} relayed_function;

enum { MOST_RELAYS = 160 };
static relayed_function relayed[MOST_RELAYS];
static pthread_mutex_t relayed_lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) static int relay(const relayed_function *function, const uintptr_t *words) {
    const call_role role = function->rule->role;
    const bool fails =
        role != RELEASES && point_fails(role == ALLOCATES ? DEVICE_MEMORY : DRIVER_CALL, function->name);
    if (fails && role != WAITS)
        return function->rule->error;
    const int result = function->target(WORDS(ELEMENT));
    if (result == 0)
        count_driver_objects((role == ALLOCATES || role == CREATES) - (role == RELEASES));
    return fails ? function->rule->error : result;
}

// clang-format off
#define TEN(X, tens) X(tens, 0) X(tens, 1) X(tens, 2) X(tens, 3) X(tens, 4) X(tens, 5) X(tens, 6) X(tens, 7) X(tens, 8) X(tens, 9)
#define EACH_RELAY(X) \
    TEN(X, 0) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) \
    TEN(X, 8) TEN(X, 9) TEN(X, 10) TEN(X, 11) TEN(X, 12) TEN(X, 13) TEN(X, 14) TEN(X, 15)
// clang-format on
#define DEFINE_RELAY(tens, ones) \
    static int relay_##tens##_##ones(WORDS(PARAMETER)) { \
        return relay(&relayed[10 * (tens) + (ones)], (const uintptr_t[]){WORDS(ARGUMENT)}); \
    }
#define LIST_RELAY(tens, ones) relay_##tens##_##ones,

EACH_RELAY(DEFINE_RELAY)
static const any_function relays[MOST_RELAYS] = {EACH_RELAY(LIST_RELAY)};

static const call_rule *rule_for(const char *name) {
    for (const call_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (strncmp(name, rule->prefix, strlen(rule->prefix)) == 0)
            return rule->role == UNTOUCHED ? NULL : rule;
    return NULL;
}

void *real_dlsym(void *library, const char *name) __asm__("__real_dlsym");
void *wrapped_dlsym(void *library, const char *name) __asm__("__wrap_dlsym");

void *wrapped_dlsym(void *library, const char *name) {
    void *found = real_dlsym(library, name);
    const call_rule *rule = rule_for(name);
    if (!found || !rule)
        return found;
    const any_function target = __extension__(any_function) found;
    pthread_mutex_lock(&relayed_lock);
    int index = 0;
    while (relayed[index].target && relayed[index].target != target)
        if (++index == MOST_RELAYS)
            abort();
    if (!relayed[index].target)
        relayed[index] = (relayed_function){name, rule, target};
    pthread_mutex_unlock(&relayed_lock);
    return __extension__(void *) relays[index];
}
