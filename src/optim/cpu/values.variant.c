/* Writes a model's values or residuals. Threads share the points evenly, whichever fits they belong to. */
#include "core/error.h"
#include "optim/cpu/data.h"
#include "optim/cpu/solve.h"

#include <string.h>

typedef struct {
    const fit_job *job;
    machine value;
    real *parameters; /* LANES for each */
    real *tiles;      /* one for each of the program's inputs */
    const real **inputs;
} value_writer;

static void evaluate_tile(value_writer *e, int64_t index, int64_t first, int count) {
    const fit_job *job = e->job;
    const int rows = (int)divide_up(count, LANES);
    for (int k = 0; k < job->input_count; k++) {
        const real *values = input_of(job, k, index) + first;
        real *tile = e->tiles + (ptrdiff_t)k * TILE;
        memcpy(tile, values, (size_t)count * sizeof *tile);
        for (int i = 0; is_sigma(job, k) && i < count; i++)
            tile[i] = weight_from_sigma(tile[i]);
    }
    machine_run(&e->value, e->inputs, rows);
    real *values = job_array_at(job, &job->results[OPTGPU_OUT_RESIDUALS], index);
    memcpy(values + first, machine_column(&e->value, job->model->parameter_count).values,
           (size_t)count * sizeof *values);
}

static int64_t fit_holding_point(const fit_job *job, int64_t point) {
    return job->offsets ? last_at_most(job->offsets, job->fits, job->offsets[0] + point) : point / job->points;
}

static void evaluate_points(value_writer *e, int64_t begin, int64_t end) {
    const fit_job *job = e->job;
    for (int64_t index = fit_holding_point(job, begin);
         index < job->fits && job_points_before(job, index) < end; index++) {
        const real *parameters = job_array_at(job, &job->results[RESULT_PARAMETERS], index);
        for (int j = 0; j < job->model->parameter_count; j++)
            fill_reals(LANES, e->parameters + (ptrdiff_t)j * LANES, parameters[j]);
        machine_hoist(&e->value, e->parameters);
        const int64_t before = job_points_before(job, index),
                      last = smaller(job_points_of(job, index), end - before);
        for (int64_t first = larger(begin - before, 0); first < last; first += TILE)
            evaluate_tile(e, index, first, (int)smaller(last - first, TILE));
    }
}

static bool evaluate_share(const fit_job *job, const model_table *tables, int64_t begin, int64_t end) {
    const size_t inputs = (size_t)job->value->input_count;
    value_writer e = {.job = job,
                      .parameters = calloc((size_t)job->model->parameter_count + 1, VECTOR_BYTES),
                      .tiles = calloc(inputs, TILE * sizeof(real)),
                      .inputs = calloc(inputs, sizeof *e.inputs)};
    const bool ready = machine_init(&e.value, job->value, tables) && e.parameters && e.tiles && e.inputs;
    if (ready) {
        /* Inputs that the job lacks stay as they are here: nothing observed, and a weight of 1. */
        fill_reals(TILE, e.tiles + (inputs - 1) * TILE, 1);
        for (size_t k = 0; k < inputs; k++)
            e.inputs[k] = e.tiles + k * TILE;
        evaluate_points(&e, begin, end);
    }
    machine_release(&e.value);
    free(e.parameters);
    free(e.tiles);
    free(e.inputs);
    return ready;
}

optgpu_status VARIANT(optgpu_cpu_evaluate)(const fit_job *job, job_outcome *outcome) {
    (void)outcome;
    model_table *tables = list_tables(job);
    const int threads = threads_for(job, job->fits);
    const int64_t total = job_points_before(job, job->fits), share = divide_up(total, threads);
    bool done = true;
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(&& : done)
    for (int thread = 0; thread < threads; thread++)
        done =
            tables && evaluate_share(job, tables, thread * share, smaller((thread + 1) * share, total)) && done;
    free(tables);
    return done ? OPTGPU_OK : FAIL_NO_MEMORY("evaluating the model");
}
