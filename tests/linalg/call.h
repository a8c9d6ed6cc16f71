/* A call on guarded copies of matrices, whose placement, spacing and case of letters are drawn by chance. Each
 * one is checked for stray writes and for leaks from the pool, and some for repeating bit for bit. */
#ifndef TESTS_LINALG_CALL_H
#define TESTS_LINALG_CALL_H

#include "linalg/matrices.h"
#include "linalg/routines.h"
#include "support/operand.h"

/* Arrays are in the order of the routine's parameters, and give the sizes. Outputs are left out. */
typedef struct {
    linalg_routine routine;
    char letters[3];
    dense in[MOST_PARAMETERS];
    double scalar;
    unsigned omitted; /* a bit for each array that is passed as NULL */
} linalg_request;
#define REQUEST(...) ((linalg_request){.routine = __VA_ARGS__})

typedef struct {
    optgpu_status status;
    int64_t index;
    char message[256];
    unsigned changed; /* a bit for each array */
    dense out[MOST_PARAMETERS];
} linalg_outcome;

/* A test may spoil the raw arguments between the two steps. */
typedef struct {
    linalg_routine routine;
    raw_arguments raw;
    operand operands[MOST_PARAMETERS];
    matrix items[MOST_PARAMETERS];
} placed_call;
void place_call(trial *t, linalg_request request, placed_call *call);
linalg_outcome finish_call(trial *t, placed_call *call);

/* Both steps. The second also expects success. */
linalg_outcome attempt_call(trial *t, linalg_request request);
linalg_outcome perform_call(trial *t, linalg_request request);

enum { ANY_INDEX = -2 };
bool expect_status(const trial *t, const linalg_outcome *got, optgpu_status status, int64_t index);

/* The same, and no array has changed. */
void expect_refusal(const trial *t, linalg_outcome got, optgpu_status status, int64_t index);

#endif
