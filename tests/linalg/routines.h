/* The routines of optgpu/linalg.h behind one signature. */
#ifndef TESTS_LINALG_ROUTINES_H
#define TESTS_LINALG_ROUTINES_H

#include "support/harness.h"

typedef enum {
    GETRF,
    GETRS,
    GESV,
    GETRI,
    GEDET,
    GECON,
    POTRF,
    POTRS,
    GEQRF,
    ORGQR,
    THIN_QR,
    LSTSQ,
    GESVD,
    SYEV,
    GEEV,
    LANGE,
    TRANSPOSE,
    TRANSPOSE_IN_PLACE
} linalg_routine;

enum { MOST_PARAMETERS = 5 };

/* A side is 'm', 'n' or 'k'; the 's'horter or 'l'onger of m and n; or the number of vectors that the first
 * ('u') or second ('v') job asks for. One side makes a vector, and none a scalar in host memory. */
typedef struct {
    const char *name, *sides;
    enum { IS_READ, IS_UPDATED, IS_WRITTEN } use;
    bool holds_integers, optional;
} array_parameter;

typedef struct {
    const char *name;
    const char *sizes; /* which of m, n and k it takes; k is nrhs except in orgqr */
    array_parameter arrays[MOST_PARAMETERS + 1];
} routine_signature;

extern const routine_signature linalg_signatures[];

typedef struct {
    optgpu_context *ctx;
    optgpu_layout layout;
    char letters[3];
    int64_t m, n, k;
    double scalar; /* anorm or rcond */
    void *array[MOST_PARAMETERS];
    int64_t ld[MOST_PARAMETERS];
} raw_arguments;

optgpu_status call_routine(linalg_routine routine, optgpu_type type, const raw_arguments *x);

#endif
