/* The command line. */
#ifndef TOOLS_OPTIONS_H
#define TOOLS_OPTIONS_H

#include "parameters.h"

typedef enum { TASK_FIT, TASK_HELP, TASK_VERSION, TASK_LIST_DEVICES, TASK_LIST_MODELS } program_task;

enum { DEFAULT_ITERATIONS = -1 };

/* A text is NULL unless its option was given. */
typedef struct {
    program_task task;
    const char *path, *formula;
    const char *sigma, *group, *device, *plot;
    parameter_lists lists;
    parameter_set parameters;
    char **headings;
    char decimal;
    optgpu_loss loss;
    double loss_scale;
    optgpu_method method;
    optgpu_type type;
    int64_t max_iterations;
    bool skip_missing, json;
} options;

bool options_parse(options *o, int argc, char **argv);
void options_clear(options *o);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, options_clear)

const char *loss_name(optgpu_loss loss);

static inline bool is_robust(optgpu_loss loss) {
    return loss != OPTGPU_LOSS_SQUARES && loss != OPTGPU_LOSS_POISSON;
}

#endif
