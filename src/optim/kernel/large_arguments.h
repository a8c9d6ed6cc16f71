/* What the host and the kernels of large fits exchange. An item is one request of the lockstep driver. */
#ifndef OPTGPU_OPTIM_KERNEL_LARGE_ARGUMENTS_H
#define OPTGPU_OPTIM_KERNEL_LARGE_ARGUMENTS_H

#include "optim/kernel/arguments.h"

typedef struct {
    any_real unit;
    any_real loss_scale; /* without the unit */
    any_real loss_floor;
    int64_t system; /* in host memory */
} request_terms;

typedef struct {
    int64_t terms;      /* a request_terms for each item */
    int64_t parameters; /* n reals for each item */
    int64_t fixed;      /* n reals for each item, 1 or 0; this is 0 without constraints */
} request_arrays;

typedef struct {
    int64_t points;
    int valid;
    int has_empty_bin;
    any_real largest;
} stretch_survey;

/* What a stretch of rows adds up. The squares are those of the residuals that stand in for the loss. */
enum { TOTAL_COST, TOTAL_PULL, TOTAL_SQUARES, TOTAL_COUNT };

/* Each total is followed by what rounding took from it, or thousands of blocks would blur an fp32 cost. */
enum { STRETCH_REALS = 2 * TOTAL_COUNT };

/* For the kernels that read a job's data. Each group takes a stretch of one item's rows. */
typedef struct {
    int64_t items;
    int64_t rows; /* of the block; an item may have fewer */
    int64_t stretches;
    int64_t stretch_rows;
    int64_t located; /* for each item: the rows that it has here, then the address of each input */
    int64_t tables;  /* an input_location for each */
    request_arrays requests;
    int64_t hoisted;     /* for each item, the formula's values that depend on the parameters alone */
    int64_t values;      /* `rows` reals for each item, which become its residuals */
    int64_t multipliers; /* the same for the weights of the Jacobian's rows */
    int64_t jacobian;    /* rows x n for each item */
    int64_t results;     /* for each group */
    int64_t adds;        /* to the results of earlier blocks */
} stretch_arguments;

/* A column-major matrix for each item. */
typedef struct {
    int64_t address, ld, stride;
} item_matrices;

/* The columns that a thread of weigh_columns.h takes. */
enum { COLUMNS_IN_FLIGHT = 8 };

enum { PACK_SUMS, PACK_FACTOR, PACK_TRIANGLE };

/* For the kernels between a block of the Jacobian and a system. Each says what it uses. */
typedef struct {
    int64_t n;
    int64_t rows;
    int64_t top; /* the rows of `to` that hold the triangle of earlier blocks */
    int64_t groups_per_item;
    item_matrices from, to;
    request_arrays requests;
    int64_t residuals, multipliers; /* `rows` reals for each item */
    int64_t totals, stretches;      /* STRETCH_REALS for each stretch of each item */
    int64_t vectors;                /* 2 n reals for each item */
    int64_t host_vectors;
    /* Unless these are 0, an evaluation of each item and its address on the host wait here for delivery. */
    int64_t parcels, addresses;
    int64_t info, solve_info; /* an int for each item; 0 if its factorization or solve succeeded */
    int64_t form;
    int64_t adds;
    any_real scale;
} system_arguments;

#endif
