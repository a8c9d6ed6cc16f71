/* A batch of curve fits that a test describes in fp64 and runs through the public API in either precision. */
#ifndef TESTS_BATCH_H
#define TESTS_BATCH_H

#include "support/harness.h"
#include "support/reference.h"

typedef struct {
    optgpu_context *ctx;
    optgpu_type type;
    optgpu_model *model; /* in x alone */
    optgpu_fit *fit;
    int n;
    int64_t fits;
    int64_t points;
    unsigned device_arrays; /* a bit for each array, in the order below, that goes to optgpu_malloc's memory */
    int64_t padding;        /* elements between fits, filled with NaN */
    bool shares_x;          /* Then only the first fit's x counts. */
    bool shares_sigma;
    bool weighted;
    bool shares_box;
    optgpu_loss loss;
    double loss_scale;

    /* Each holds all fits, one after another. */
    double *x, *y, *sigma;
    double *parameters, *costs, *errors;
    int32_t *states, *iterations, *ranks;
    double *covariances;
    int32_t *parameter_states;
    int64_t *freedoms;

    /* These are bound only if a test sets them. */
    double *residuals, *lower, *upper;
    int32_t *fixed;
    int64_t *lengths; /* Each fit then uses that many of its points, and the library gets them with offsets. */
} batch;

enum { ALL_ON_DEVICE = 0x1ffff };

#define VALUES(...) ((const double[]){__VA_ARGS__})

/* The arrays last until the test ends. x runs evenly from 0 to 1, and sigma is 1. */
batch batch_open(optgpu_context *ctx, optgpu_type type, const char *formula, const char *parameters,
                 int64_t fits, int64_t points);
void batch_close(batch *b);

void batch_spread_x(batch *b, double first, double last);

/* Gives each fit bounds that are infinite, and fixes nothing. */
void batch_add_box(batch *b);

/* Sets one fit's y to the model at `truth` plus normal noise, or under Poisson's loss to counts, and its
 * start. */
void batch_simulate(batch *b, int64_t index, const double *truth, double noise, const double *start,
                    uint64_t *seed);

/* Rounds the inputs to the batch's type, and runs it. It checks that nothing is written past an array. */
optgpu_status batch_run(batch *b);

/* A second batch with the same data and starts, and a plan of its own. */
batch batch_twin(const batch *b, optgpu_context *ctx, optgpu_type type);

/* Decays a*exp(-b*x)+c, each with its own truth, 1% noise and a start within 20%. */
batch batch_of_decays(optgpu_context *ctx, optgpu_type type, int64_t fits, int64_t points);

/* Checks that every fit converged in both, to within a small share of its standard errors. */
void check_batches_agree(const batch *got, const batch *wanted);

/* What the reference says of a fit's returned parameters. */
typedef struct {
    double cost;
    double data_squared;       /* the weighted observations' sum of squares */
    double parameters_squared; /* the sum of squares of each parameter times its column */
    double cosine;             /* the largest between the residual and a column that may move that way */
    double *information;       /* J'J, as the errors are defined: n by n */
    double *residuals;
} assessment;

assessment batch_assess(const batch *b, int64_t index);

/* Checks that a fit of full rank converged, and the KKT conditions, its cost and its covariance. */
bool check_minimum(const batch *b, int64_t index);

/* Checks that 68.3 +- 1.5% of the fits are within one standard error of the truth. */
void check_coverage(const batch *b, const double *truth);

/* A context on the CPU that the caller destroys. */
optgpu_context *open_cpu(void);

#define FOR_EACH_TYPE(type) \
    for (optgpu_type type = test_device_has_fp64() ? OPTGPU_F64 : OPTGPU_F32; (type) <= OPTGPU_F32; (type)++)
#define BY_TYPE(type, fp64, fp32) ((type) == OPTGPU_F64 ? (fp64) : (fp32))

#endif
