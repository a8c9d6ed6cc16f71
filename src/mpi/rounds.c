#include "mpi/rounds.h"

#include "core/error.h"
#include "optim/callback/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The news and each answer begin on such a boundary. */
enum { ALIGNMENT = 64 };
_Static_assert(sizeof(round_news) <= ALIGNMENT && sizeof(fit_survey) <= ALIGNMENT, "each fits a system's room");

/* A question's parameters, lower and upper bounds. */
enum { ARRAYS_PER_QUESTION = 3 };

typedef struct {
    enum { END, SURVEY, EVALUATE, REPORT_PROGRESS } kind;
    int64_t first; /* the first fit to survey, or the fits that are done */
    int64_t count; /* of fits to survey or evaluate */
    int64_t iterations;
    double cost;
} command;

static int64_t array_bytes(const rounds *self) {
    return self->job->model->parameter_count * type_bytes(self->job->type);
}

static int64_t system_bytes(const rounds *self) {
    return EVALUATION_SIZE((int64_t)self->job->model->parameter_count) * type_bytes(self->job->type);
}

static int64_t probe_count(const rounds *self) {
    return self->joint.jacobian_error > 0 ? self->job->model->parameter_count : 0;
}

static int64_t probes_offset(const rounds *self) {
    return round_up(ARRAYS_PER_QUESTION * array_bytes(self), _Alignof(probe));
}

/* A question's arrays, then its probes. */
static int64_t attachment_bytes(const rounds *self) {
    return probes_offset(self) + probe_count(self) * (int64_t)sizeof(probe);
}

static int64_t questions_bytes(const rounds *self, int64_t count) {
    return count * ((int64_t)sizeof(evaluation) + attachment_bytes(self));
}

static int64_t findings_bytes(const rounds *self) {
    return probe_count(self) * (int64_t)sizeof(probe_findings);
}

static int64_t system_offset(const rounds *self, int64_t k) {
    return ALIGNMENT +
           k * (round_up(system_bytes(self), ALIGNMENT) + round_up(findings_bytes(self), ALIGNMENT));
}

static int64_t findings_offset(const rounds *self, int64_t k) {
    return system_offset(self, k) + round_up(system_bytes(self), ALIGNMENT);
}

static evaluation *questions_of(const rounds *self) { return (void *)self->questions; }

static char *arrays_of(const rounds *self, int64_t count, int64_t k) {
    return (char *)(questions_of(self) + count) + k * attachment_bytes(self);
}

static void pack_questions(rounds *self, const evaluation *list, int64_t count) {
    const int64_t bytes = array_bytes(self);
    for (int64_t k = 0; k < count; k++) {
        const void *arrays[ARRAYS_PER_QUESTION] = {list[k].parameters, list[k].lower, list[k].upper};
        questions_of(self)[k] = list[k];
        for (int a = 0; a < ARRAYS_PER_QUESTION && arrays[a]; a++)
            memcpy(arrays_of(self, count, k) + a * bytes, arrays[a], (size_t)bytes);
        if (list[k].probes)
            memcpy(arrays_of(self, count, k) + probes_offset(self), list[k].probes,
                   (size_t)probe_count(self) * sizeof(probe));
    }
}

/* The questions arrive with the root's addresses. */
static void unpack_questions(rounds *self, int64_t count) {
    const int64_t bytes = array_bytes(self);
    const bool constrained = job_is_constrained(self->job);
    for (int64_t k = 0; k < count; k++) {
        evaluation *question = &questions_of(self)[k];
        const char *arrays = arrays_of(self, count, k);
        question->parameters = arrays;
        question->lower = constrained ? arrays + bytes : NULL;
        question->upper = constrained ? arrays + 2 * bytes : NULL;
        question->system = self->answers + system_offset(self, k);
        question->may_approximate = false;
        if (probe_count(self) > 0) {
            question->probes = (const void *)(arrays + probes_offset(self));
            question->findings =
                memset(self->answers + findings_offset(self, k), 0, (size_t)findings_bytes(self));
        }
    }
}

static optgpu_status evaluate_own_rows(rounds *self, int64_t count) {
    evaluator *local = self->local;
    if (!local)
        memset(self->answers + ALIGNMENT, 0, (size_t)(system_offset(self, count) - ALIGNMENT));
    for (int64_t k = 0; local && k < count; k += local->most_at_once)
        TRY(local->evaluate(local, questions_of(self) + k, smaller(count - k, local->most_at_once)));
    return OPTGPU_OK;
}

static optgpu_status survey_own_rows(rounds *self, int64_t first, int64_t count, round_news *news) {
    evaluator *local = self->local;
    fit_survey *surveys = (void *)(self->answers + ALIGNMENT);
    for (int64_t k = 0; k < count; k++)
        surveys[k] = (fit_survey){.valid = true};
    for (int64_t k = 0; local && k < count; k += local->most_at_once)
        TRY(local->survey(local, first + k, smaller(count - k, local->most_at_once), surveys + k));
    for (int64_t k = 0; k < count; k++)
        if (!surveys[k].valid)
            news->has_invalid_data = self->group->rank;
    return OPTGPU_OK;
}

static bool own_progress_cancels(const fit_job *job, const command *order) {
    return job->progress &&
           job->progress(job->progress_user, order->first, job->fits, order->iterations, order->cost) != 0;
}

static void merge_surveys(fit_survey *surveys, const fit_survey *more, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        surveys[k].points += more[k].points;
        surveys[k].largest = more[k].largest > surveys[k].largest ? more[k].largest : surveys[k].largest;
        surveys[k].valid &= more[k].valid;
        surveys[k].has_empty_bin |= more[k].has_empty_bin;
    }
}

static void merge_findings(probe_findings *findings, const probe_findings *more, int64_t count) {
    for (int64_t j = 0; j < count; j++)
        findings[j] =
            (probe_findings){fmax(findings[j].slope, more[j].slope), fmax(findings[j].bend, more[j].bend),
                             fmax(findings[j].near_failed, more[j].near_failed),
                             fmax(findings[j].far_failed, more[j].far_failed)};
}

typedef struct {
    const rounds *self;
    const command *order;
} round_in_hand;

static void merge_answers(void *user, void *earlier, void *later) {
    const rounds *self = ((round_in_hand *)user)->self;
    const command *order = ((round_in_hand *)user)->order;
    round_news *news = earlier;
    const round_news *more = later;
    *news = (round_news){(int)smaller(news->failed, more->failed), (int)smaller(news->stopped, more->stopped),
                         (int)smaller(news->has_invalid_data, more->has_invalid_data)};
    if (news->failed != NO_RANK || news->stopped != NO_RANK)
        return;
    if (order->kind == SURVEY)
        merge_surveys((void *)((char *)earlier + ALIGNMENT), (void *)((char *)later + ALIGNMENT), order->count);
    for (int64_t k = 0; order->kind == EVALUATE && k < order->count; k++) {
        const evaluation *question = &questions_of(self)[k];
        self->merger->add(self->job, question, (char *)later + system_offset(self, k), self->scratch);
        merge_findings(question->findings, (void *)((char *)later + findings_offset(self, k)),
                       probe_count(self));
    }
}

static void carry_out(rounds *self, const command *order) {
    round_news news = {NO_RANK, NO_RANK, NO_RANK};
    optgpu_status status = OPTGPU_OK;
    int64_t bytes = ALIGNMENT;
    if (order->kind == SURVEY) {
        status = survey_own_rows(self, order->first, order->count, &news);
        bytes += order->count * (int64_t)sizeof(fit_survey);
    } else if (order->kind == EVALUATE) {
        optgpu_group_broadcast(self->group, self->questions, questions_bytes(self, order->count));
        if (self->group->mpi_error != MPI_SUCCESS)
            return;
        unpack_questions(self, order->count);
        status = evaluate_own_rows(self, order->count);
        bytes = system_offset(self, order->count);
    } else if (own_progress_cancels(self->job, order)) {
        status = OPTGPU_CANCELLED;
    }
    if (status == OPTGPU_CANCELLED) {
        news.stopped = self->group->rank;
    } else if (status != OPTGPU_OK) {
        news.failed = self->group->rank;
        self->failure = status;
    }
    memcpy(self->answers, &news, sizeof news);
    optgpu_group_reduce(self->group, self->answers, self->incoming, bytes, merge_answers,
                        &(round_in_hand){self, order});
    memcpy(&self->news, self->answers, sizeof news);
}

/* A failure has no message here. The rank that had it tells the others after the rounds. */
static optgpu_status lead_round(rounds *self, command order) {
    optgpu_group_broadcast(self->group, &order, sizeof order);
    carry_out(self, &order);
    if (self->group->mpi_error != MPI_SUCCESS || self->news.failed != NO_RANK)
        return OPTGPU_DEVICE_ERROR;
    if (self->news.stopped == NO_RANK)
        return OPTGPU_OK;
    self->stopped_rank = self->news.stopped;
    return OPTGPU_CANCELLED;
}

static optgpu_status survey(evaluator *joint, int64_t first, int64_t count, fit_survey *surveys) {
    rounds *self = (rounds *)joint;
    TRY(lead_round(self, (command){SURVEY, first, .count = count}));
    memcpy(surveys, self->answers + ALIGNMENT, (size_t)count * sizeof *surveys);
    return OPTGPU_OK;
}

static optgpu_status evaluate(evaluator *joint, evaluation *list, int64_t count) {
    rounds *self = (rounds *)joint;
    pack_questions(self, list, count);
    TRY(lead_round(self, (command){EVALUATE, .count = count}));
    for (int64_t k = 0; k < count; k++) {
        memcpy(list[k].system, questions_of(self)[k].system, (size_t)system_bytes(self));
        merge_findings(list[k].findings, questions_of(self)[k].findings, probe_count(self));
    }
    return OPTGPU_OK;
}

int optgpu_rounds_progress(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    (void)fits;
    return lead_round(user, (command){REPORT_PROGRESS, fits_done, .iterations = iterations, .cost = cost}) !=
           OPTGPU_OK;
}

void optgpu_rounds_serve(rounds *self) {
    for (;;) {
        command order = {.kind = END};
        optgpu_group_broadcast(self->group, &order, sizeof order);
        if (order.kind == END || self->group->mpi_error != MPI_SUCCESS)
            return;
        carry_out(self, &order);
    }
}

void optgpu_rounds_end(rounds *self) {
    optgpu_group_broadcast(self->group, &(command){.kind = END}, sizeof(command));
}

static memory_pool *pool_for_answers(rounds *self) {
    return self->local && self->local->systems ? self->local->systems : &self->own_pool;
}

optgpu_status optgpu_rounds_open(rounds *self, rank_group *group, const fit_job *job, evaluator *local,
                                 const joint_job *joint) {
#define MERGERS(isa) {&optgpu_merger_f64_##isa, &optgpu_merger_f32_##isa},
    static const system_merger *const mergers[CPU_ISA_COUNT][2] = { CPU_ISAS(MERGERS) };
    *self = (rounds){.joint = {.most_at_once = joint->most_at_once,
                               .jacobian_error = joint->jacobian_error,
                               .survey = survey,
                               .evaluate = evaluate},
                     .group = group,
                     .job = job,
                     .local = local,
                     .merger = mergers[optgpu_best_isa()][job->type],
                     .news = {NO_RANK, NO_RANK, NO_RANK},
                     .stopped_rank = NO_RANK};
    const int64_t answers_bytes = system_offset(self, joint->most_at_once);
    void *answers = NULL;
    TRY(optgpu_pool_take(pool_for_answers(self), answers_bytes, &answers));
    self->answers = memset(answers, 0, (size_t)answers_bytes);
    self->incoming = malloc((size_t)answers_bytes);
    self->questions = calloc(1, (size_t)questions_bytes(self, joint->most_at_once));
    self->scratch = malloc((size_t)(self->merger->scratch_size(job) * type_bytes(job->type)));
    return self->incoming && self->questions && self->scratch ? OPTGPU_OK
                                                              : FAIL_NO_MEMORY("the messages between ranks");
}

void optgpu_rounds_close(rounds *self) {
    optgpu_pool_give_back(pool_for_answers(self), self->answers);
    optgpu_pool_release(&self->own_pool);
    free(self->incoming);
    free(self->questions);
    free(self->scratch);
}
