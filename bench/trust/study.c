/* How often optgpu, cminpack and GSL reach the best known minimum from poor starts, and how often they claim
 * one that is not there. Usage: study [NIST_FOLDER | --alone [SEEDS]]. The second leaves out the peers. */
#include "batch.h"
#include "check.h"
#include "nist_problem.h"
#include "random.h"

#include <string.h>

enum { FITS_OF_EACH_MODEL = 8400, PERTURBATIONS = 20, MOST_SEEDS = 1000 };
enum { OPTGPU, CMINPACK, GSL, SOLVERS };

#define PERTURBATION 0.1

typedef struct {
    long fits, reached, claims, false_claims, hidden_plateaus;
} tally;

typedef struct {
    double parameters[MOST_PARAMETERS];
    bool claims_convergence, claims_full_rank;
} answer;

static answer peer_answer(const trust_problem *problem, int solver, const double *start) {
    answer found = {0};
    memcpy(found.parameters, start, (size_t)problem->n * sizeof *start);
    found.claims_convergence = (solver == GSL ? solve_by_gsl : solve_by_cminpack)(problem, found.parameters);
    return found;
}

/* The best known minimum is the lowest of the answers and of `reference`. */
static void count(const trust_problem *problem, optgpu_type type, const answer *answers, int solvers,
                  const double *reference, tally *tallies) {
    assessment found[SOLVERS], best = assess(problem, reference, epsilon_of(type));
    const double rounding = best.rounding;
    for (int k = 0; k < solvers; k++) {
        found[k] = assess(problem, answers[k].parameters, epsilon_of(type));
        best = found[k].residual < best.residual ? found[k] : best;
    }
    const double enough =
        best.residual * (type == OPTGPU_F64 ? 1 + 1e-7 : 1 + 1e-4) + ROUNDING_MARGIN * rounding;
    for (int k = 0; k < solvers; k++) {
        const verdict_faults faults =
            judge_claim(&found[k], type, answers[k].claims_convergence, answers[k].claims_full_rank);
        tallies[k].fits++;
        tallies[k].reached += found[k].residual <= enough;
        tallies[k].claims += answers[k].claims_convergence;
        tallies[k].false_claims += faults.is_false;
        tallies[k].hidden_plateaus += faults.hides_plateau;
    }
}

static void print(const char *title, const tally *tallies, int solvers) {
    static const char *const names[SOLVERS] = {"optgpu", "cminpack", "GSL"};
    for (int k = 0; k < solvers; k++) {
        printf("%-24s %-8s %7ld %8ld %8ld %6ld", title, names[k], tallies[k].fits, tallies[k].reached,
               tallies[k].claims, tallies[k].false_claims);
        if (k == OPTGPU)
            printf(" %8ld", tallies[k].hidden_plateaus);
        printf("\n");
    }
    fflush(stdout);
}

/* The reference is optgpu's answer from the truth. */
static void study_model(optgpu_context *ctx, random_batch *batch, int solvers, tally *tallies) {
    const int n = batch->model->n;
    const size_t bytes = (size_t)(batch->fits * n) * sizeof(double);
    double *references = malloc(bytes);
    if (!references)
        stop("out of memory");
    random_batch from_truth = *batch;
    from_truth.start = from_truth.answer = references;
    for (int64_t i = 0; i < batch->fits * n; i++)
        references[i] =
            batch->lower ? fmin(fmax(batch->truth[i], batch->lower[i]), batch->upper[i]) : batch->truth[i];
    fit_batch(ctx, &from_truth);
    fit_batch(ctx, batch);
#pragma omp parallel for schedule(dynamic, 16)
    for (int64_t fit = 0; fit < batch->fits; fit++) {
        const trust_problem problem = problem_of(batch, fit);
        answer answers[SOLVERS] = {{.claims_convergence = batch->states[fit] == OPTGPU_STATE_CONVERGED,
                                    .claims_full_rank = batch->ranks[fit] == n}};
        memcpy(answers[OPTGPU].parameters, batch->answer + fit * n, (size_t)n * sizeof(double));
        for (int k = CMINPACK; k < solvers; k++)
            answers[k] = peer_answer(&problem, k, batch->start + fit * n);
#pragma omp critical
        count(&problem, batch->type, answers, solvers, references + fit * n, tallies);
    }
    free(references);
}

static void study_random_fits(optgpu_context *ctx, const char *title, optgpu_type type, bool has_bounds,
                              int solvers, long seeds) {
    tally tallies[SOLVERS] = {0};
    for (long i = 0; i < seeds * random_model_count; i++) {
        random_batch batch = draw_batch(&random_models[i % random_model_count], type, has_bounds,
                                        FITS_OF_EACH_MODEL, (uint64_t)i + 1);
        study_model(ctx, &batch, solvers, tallies);
        free_batch(&batch);
    }
    print(title, tallies, solvers);
}

static void study_nist_problem(optgpu_context *ctx, const nist_problem *nist, uint64_t *seed, tally *tallies) {
    const int n = nist->parameter_count;
    const trust_problem problem = {
        nist_model(nist->name),    n, nist->points, nist->predictors[0], nist->predictors[1], nist->response,
        .typical = nist->certified};
    optgpu_fit *fit = NULL;
    int32_t rank = 0;
    check(nist_plan(ctx, nist, &fit));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_RANK, &rank));
    for (int run = 0; run < NIST_STARTS * PERTURBATIONS; run++) {
        answer answers[SOLVERS] = {0};
        double *start = answers[OPTGPU].parameters;
        for (int j = 0; j < n; j++)
            start[j] =
                nist->start[run % NIST_STARTS][j] * (1 + random_between(seed, -PERTURBATION, PERTURBATION));
        for (int k = CMINPACK; k < SOLVERS; k++)
            answers[k] = peer_answer(&problem, k, start);
        const optgpu_status status = optgpu_fit_run(fit, 1, nist->points, start);
        check(status);
        answers[OPTGPU].claims_convergence = status == OPTGPU_OK;
        answers[OPTGPU].claims_full_rank = rank == n;
        count(&problem, OPTGPU_F64, answers, SOLVERS, nist->certified, tallies);
    }
    optgpu_fit_destroy(fit);
}

/* Lanczos1's residuals are so near rounding that no doubles give it a cosine of 1e-5. */
static void study_nist(optgpu_context *ctx, const char *folder) {
    static nist_problem nist;
    tally tallies[SOLVERS] = {0}, lanczos1[SOLVERS] = {0};
    uint64_t seed = 1;
    for (int i = 0; i < NIST_PROBLEMS; i++) {
        if (!nist_read(folder, i, &nist))
            exit(2);
        study_nist_problem(ctx, &nist, &seed, strcmp(nist.name, "Lanczos1") == 0 ? lanczos1 : tallies);
    }
    print("NIST, perturbed starts", tallies, SOLVERS);
    print("the same for Lanczos1", lanczos1, SOLVERS);
}

int main(int argc, char **argv) {
    const bool is_alone = argc > 1 && strcmp(argv[1], "--alone") == 0;
    const long seeds = is_alone && argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    if (seeds < 1 || seeds > MOST_SEEDS)
        stop("the number of seeds must be from 1 to 1000");
    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, NULL));
    printf("%-33s %7s %8s %8s %6s %8s\n", "", "fits", "reached", "claimed", "false", "plateaus");
    if (argc > 1 && !is_alone)
        study_nist(ctx, argv[1]);
    study_random_fits(ctx, "fp64", OPTGPU_F64, false, is_alone ? 1 : SOLVERS, seeds);
    study_random_fits(ctx, "fp64, bounds", OPTGPU_F64, true, 1, seeds);
    study_random_fits(ctx, "fp32", OPTGPU_F32, false, 1, seeds);
    study_random_fits(ctx, "fp32, bounds", OPTGPU_F32, true, 1, seeds);
    printf("device: %s\n", optgpu_context_device(ctx));
    optgpu_context_destroy(ctx);
    return 0;
}
