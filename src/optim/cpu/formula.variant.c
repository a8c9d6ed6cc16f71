#include "optim/cpu/formula.h"

bool formula_init(formula_team *formula, const fit_job *job, int threads, bool uses_lapack) {
    const size_t parameter_bytes = (size_t)job->model->parameter_count * VECTOR_BYTES;
    *formula = (formula_team){.tables = list_tables(job),
                              .machines = calloc((size_t)threads, sizeof *formula->machines),
                              .lane_parameters = aligned_alloc(VECTOR_BYTES, parameter_bytes)};
    bool ready = team_init(&formula->team, job, threads, uses_lapack) && formula->tables && formula->machines &&
                 formula->lane_parameters;
    for (int k = 0; ready && k < threads; k++)
        ready = machine_init(&formula->machines[k].quick, job->quick, formula->tables) &&
                machine_init(&formula->machines[k].careful, job->careful, formula->tables);
    return ready;
}

void formula_release(formula_team *formula) {
    for (int k = 0; formula->machines && k < formula->team.size; k++) {
        machine_release(&formula->machines[k].quick);
        machine_release(&formula->machines[k].careful);
    }
    team_release(&formula->team);
    free(formula->tables);
    free(formula->machines);
    free(formula->lane_parameters);
}

static machine *machine_of(const formula_team *formula, int member) {
    return formula->team.request->careful ? &formula->machines[member].careful
                                          : &formula->machines[member].quick;
}

static void run_machine(void *source, int member, row_tile *tile, int64_t first, int count) {
    (void)first;
    tile_from_machine(tile, machine_of(source, member), count);
}

void formula_evaluate(formula_team *formula, const evaluation *request) {
    row_team *team = &formula->team;
    const real *parameters = request->parameters;
    team_begin(team, request, false);
    for (int j = 0; j < team->n; j++)
        fill_reals(LANES, formula->lane_parameters + (ptrdiff_t)j * LANES, parameters[j]);
    for (int k = 0; k < team->size; k++) {
        machine *m = machine_of(formula, k);
        machine_hoist(m, formula->lane_parameters);
        for (int j = 0; j < team->n; j++)
            team->members[k].tile.factors[j] = *machine_factors(m, j);
    }
    team_add_rows(team, run_machine, formula, 0, job_points_of(team->members->tile.job, request->fit));
    team_finish(team);
}
