#include "optim/gpu/source.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

static void write_definitions(const fit_job *job, const kernel_shape *shape, FILE *out) {
    const struct {
        const char *name;
        int value;
    } definitions[] = {{"REAL_BITS", 8 * (int)type_bytes(job->type)},
                       {"PARAMETERS", job->model->parameter_count},
                       {"VARIABLES", job->model->variable_count},
                       {"TABLES", job->model->table_count},
                       {"INPUTS", shape->inputs},
                       {"RAGGED", shape->ragged},
                       {"GROUP_THREADS", shape->group_threads},
                       {"TEAM", shape->team},
                       {"LOSS", shape->loss},
                       {"CONSTRAINED", shape->constrained},
                       {"SKIPS_MISSING", shape->skips_missing},
                       {"WANTS_ERRORS", shape->wants_errors},
                       {"STEPWISE", shape->stepwise},
                       {"POINT_UNROLL", shape->point_unroll},
                       {"STAGED_POINTS", shape->staged_points},
                       {"STAGED_PITCH", shape->staged_pitch},
                       {"STAGED_SHARED_PITCH", shape->staged_shared_pitch},
                       {"STAGED_REALS", shape->staged_reals},
                       {"SHARED_INPUTS", shape->shared_inputs},
                       {"PACKED_INPUTS", shape->packed_inputs}};
    for (int i = 0; i < COUNT_OF(definitions); i++)
        fprintf(out, "#define %s %d\n", definitions[i].name, definitions[i].value);
}

static void write_source(const fit_job *job, const kernel_shape *shape, FILE *out) {
    write_definitions(job, shape, out);
    fputs("#include \"optim/kernel/head.h\"\n", out);
    if (shape->team == 0) {
        optgpu_program_emit(job->value, "value", out);
        fputs("#include \"optim/kernel/values.h\"\n", out);
        return;
    }
    fputs("#define MUTED_BY {", out);
    for (int j = 0; j < 2 * job->model->parameter_count; j++)
        fprintf(out, "%" PRId64 ",", job->muted_by[j]);
    fputs("}\n", out);
    optgpu_program_emit(job->quick, "quick", out);
    optgpu_program_emit(job->careful, "careful", out);
    fputs("#include \"optim/kernel/fit.h\"\n", out);
}

optgpu_status optgpu_write_kernel_source(const fit_job *job, const kernel_shape *shape,
                                         fit_kernel_source *source) {
    if (source->text && memcmp(&source->shape, shape, sizeof *shape) == 0)
        return OPTGPU_OK;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return FAIL_NO_MEMORY("a kernel's source");
    write_source(job, shape, out);
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed || !text) {
        free(text);
        return FAIL_NO_MEMORY("a kernel's source");
    }
    free(source->text);
    *source = (fit_kernel_source){*shape, text};
    return OPTGPU_OK;
}
