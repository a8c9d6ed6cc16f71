/* Looking up a vendor library's functions at run time. */
#ifndef OPTGPU_GPU_DYNAMIC_H
#define OPTGPU_GPU_DYNAMIC_H

#include <dlfcn.h>

#define QUOTE(symbol) #symbol

/* Both take a list's entry. A vendor's header may rename it, as cuMemAlloc to cuMemAlloc_v2. */
#define DECLARE_FUNCTION(function) __typeof__(function) *function;
#define LOOK_UP_FUNCTION(function) \
    filled->function = __extension__(__typeof__(function) *) dlsym(searched, QUOTE(function)); \
    lacking = filled->function ? lacking : QUOTE(function);

/* Fills the members of `api` that the list names. Gives the name of one that the library lacks, or NULL. */
#define LOOK_UP(FUNCTIONS, api, library) \
    __extension__({ \
        __typeof__(api) *filled = &(api); \
        void *searched = (library); \
        const char *lacking = NULL; \
        FUNCTIONS(LOOK_UP_FUNCTION) \
        lacking; \
    })

#endif
