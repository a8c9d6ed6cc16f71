#include "optim/gpu/source.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

static void write_definitions(const fit_job *job, const kernel_shape *shape, FILE *out) {
    /* What a kernel does not depend on stays the same for all jobs, so that they share it. */
    const bool holds_model = shape->role < ROLE_SURVEY, reads_data = shape->role < ROLE_WEIGH_COLUMNS;
    const struct {
        const char *name;
        int value;
    } definitions[] = {{"REAL_BITS", 8 * (int)type_bytes(job->type)},
                       {"PARAMETERS", holds_model ? job->model->parameter_count : 1},
                       {"VARIABLES", reads_data ? job->model->variable_count : 0},
                       {"TABLES", holds_model ? job->model->table_count : 0},
                       {"CAREFUL", shape->role == ROLE_FUSED_TRIANGLES},
                       {"NARROW_TYPE", shape->role == ROLE_NARROW_COLUMNS ? (int)job->mixed_type : 0},
                       {"INPUTS", shape->inputs},
                       {"RAGGED", shape->ragged},
                       {"GROUP_THREADS", shape->group_threads},
                       {"TEAM", shape->team},
                       {"LOSS", shape->loss},
                       {"CONSTRAINED", shape->constrained},
                       {"SKIPS_MISSING", shape->skips_missing},
                       {"WANTS_ERRORS", shape->wants_errors},
                       {"ONLY_PLAIN_STEPS", shape->only_plain_steps},
                       {"RESIDENT_GROUPS", shape->resident_groups},
                       {"POINT_RUN", shape->point_run},
                       {"RUN_UNROLL", shape->run_unroll},
                       {"STAGED_POINTS", shape->staged_points},
                       {"STAGED_PITCH", shape->staged_pitch},
                       {"STAGED_SHARED_PITCH", shape->staged_shared_pitch},
                       {"STAGED_REALS", shape->staged_reals},
                       {"SHARED_INPUTS", shape->shared_inputs},
                       {"PACKED_INPUTS", shape->packed_inputs}};
    for (int i = 0; i < COUNT_OF(definitions); i++)
        fprintf(out, "#define %s %d\n", definitions[i].name, definitions[i].value);
}

static void write_muting(const fit_job *job, FILE *out) {
    fputs("#define MUTED_BY {", out);
    for (int j = 0; j < 2 * job->model->parameter_count; j++)
        fprintf(out, "%" PRId64 ",", job->muted_by[j]);
    fputs("}\n", out);
}

static void write_columns_of_ones(const program *quick, FILE *out) {
    int64_t columns = 0;
    for (int j = 0; j < smaller(quick->parameter_count, 63); j++) {
        const instruction *column = &quick->code[quick->row[j]];
        columns |= (int64_t)(column->op == OP_CONSTANT && column->constant == 1) << j;
    }
    fprintf(out, "#define COLUMNS_OF_ONES %" PRId64 "\n", columns);
}

/* Returns false if memory runs out. */
static bool write_model(const fit_job *job, kernel_role role, FILE *out) {
    if (role == ROLE_FIT)
        write_muting(job, out);
    if (role == ROLE_FIT || role == ROLE_FUSED_SUMS || role == ROLE_FUSED_TRIANGLES) {
        write_columns_of_ones(job->quick, out);
        optgpu_program_emit(job->quick, "quick", out);
        optgpu_program_emit(job->careful, "careful", out);
    }
    if (role == ROLE_VALUES)
        optgpu_program_emit(job->value, "value", out);
    if (role == ROLE_HOIST)
        optgpu_program_emit_hoisting(job->careful, out);
    return role != ROLE_STORE_ROWS || optgpu_program_emit_storing(job->careful, out);
}

static bool write_source(const fit_job *job, const kernel_shape *shape, FILE *out) {
    static const char *const files[ROLE_COUNT] = {[ROLE_FIT] = "fit",
                                                  [ROLE_VALUES] = "values",
                                                  [ROLE_FUSED_SUMS] = "fused",
                                                  [ROLE_FUSED_TRIANGLES] = "fused",
                                                  [ROLE_HOIST] = "hoist",
                                                  [ROLE_STORE_ROWS] = "store_rows",
                                                  [ROLE_SURVEY] = "survey_stretches",
                                                  [ROLE_RESIDUALS] = "residuals",
                                                  [ROLE_WEIGH_COLUMNS] = "weigh_columns",
                                                  [ROLE_PREPARE_SUMS] = "prepare_sums",
                                                  [ROLE_PACK_SYSTEM] = "pack_system",
                                                  [ROLE_DELIVER] = "deliver",
                                                  [ROLE_STACK_DAMPING] = "stack_damping",
                                                  [ROLE_NARROW_COLUMNS] = "narrow_columns",
                                                  [ROLE_WIDEN_PRODUCT] = "widen_product"};
    write_definitions(job, shape, out);
    fputs("#include \"optim/kernel/head.h\"\n", out);
    const bool complete = write_model(job, (kernel_role)shape->role, out);
    fprintf(out, "#include \"optim/kernel/%s.h\"\n", shape->stepwise ? "fit_stepwise" : files[shape->role]);
    return complete && !ferror(out);
}

typedef struct {
    char *text;
    size_t length;
} growing_text;

static ssize_t append(void *cookie, const char *bytes, size_t count) {
    growing_text *to = cookie;
    char *grown = realloc(to->text, to->length + count + 1);
    if (!grown)
        return 0;
    memcpy(grown + to->length, bytes, count);
    *to = (growing_text){grown, to->length + count};
    grown[to->length] = '\0';
    return (ssize_t)count;
}

optgpu_status optgpu_write_kernel_source(const fit_job *job, const kernel_shape *shape,
                                         fit_kernel_source *source) {
    if (source->text && memcmp(&source->shape, shape, sizeof *shape) == 0)
        return OPTGPU_OK;
    /* When glibc's open_memstream cannot grow, it drops text and sets no error. */
    growing_text written = {0};
    FILE *out = fopencookie(&written, "w", (cookie_io_functions_t){.write = append});
    if (!out)
        return FAIL_NO_MEMORY("a kernel's source");
    const bool failed = !write_source(job, shape, out);
    if (fclose(out) != 0 || failed) {
        free(written.text);
        return FAIL_NO_MEMORY("a kernel's source");
    }
    free(source->text);
    *source = (fit_kernel_source){*shape, written.text};
    return OPTGPU_OK;
}
