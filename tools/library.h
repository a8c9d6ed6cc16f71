/* Calls of optgpu that several parts of the program make. */
#ifndef TOOLS_LIBRARY_H
#define TOOLS_LIBRARY_H

#include "optgpu.h"

#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(optgpu_context, optgpu_context_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(optgpu_fit, optgpu_fit_destroy)

/* Tells the library's reason if the call failed. */
bool succeeded(optgpu_status status);

/* The model at `count` points of its variables, from point `first` on. This is done once, so it stays in fp64
 * and on the CPU, where nothing is compiled. */
bool evaluate(const optgpu_model *model, double *const *variables, int64_t first, int64_t count,
              const double *parameters, double *values);

#endif
