/* Looking up a vendor library's functions at run time. */
#ifndef OPTGPU_GPU_DYNAMIC_H
#define OPTGPU_GPU_DYNAMIC_H

#include <dlfcn.h>

#define QUOTE(symbol) #symbol

/* Both take a list's entry. A vendor's header may rename it, as cuMemAlloc to cuMemAlloc_v2. */
#define DECLARE_FUNCTION(function) __typeof__(function) *function;

/* Fills a member of `api` from `library`, or sets `missing` to its name. */
#define LOOK_UP_FUNCTION(function) \
    api->function = __extension__(__typeof__(function) *) dlsym(library, QUOTE(function)); \
    missing = api->function ? missing : QUOTE(function);

#endif
