/* A request that succeeds, for tests to spoil. */
#ifndef TESTS_LINALG_SOUND_REQUEST_H
#define TESTS_LINALG_SOUND_REQUEST_H

#include "linalg/call.h"

static inline bool takes_shape(linalg_routine routine, const trial *t) {
    return t->m == t->n || (linalg_signatures[routine].sizes[0] == 'm' &&
                            (t->m > t->n || (routine != ORGQR && routine != THIN_QR)));
}

#define FOR_EACH_TAKER(routine, last, t) \
    for (linalg_routine routine = GETRF; routine <= (last); routine++) \
        if (takes_shape(routine, t))

/* The heavy diagonal makes `a` a sound matrix, triangle and set of factors alike. */
static inline linalg_request sound_request(trial *t, linalg_routine routine) {
    const char *const letters[TRANSPOSE + 1] = {
        [GETRS] = "NT",   [GECON] = "1I",  [POTRF] = "LU",  [POTRS] = "LU",
        [GESVD] = "SSSS", [SYEV] = "VLVU", [GEEV] = "VVVV", [LANGE] = "MF"};
    linalg_request request = {routine, .scalar = routine == GECON ? 2 : -1};
    const size_t count = letters[routine] ? strlen(letters[routine]) / 2 : 0;
    if (count > 0)
        memcpy(request.letters, letters[routine] + count * (size_t)draw_below(t, 2), count);
    const dense a = request.in[0] =
        times_power_of_two(uniform_matrix(t, t->m, t->n), -1 - ilogb((double)(t->m + t->n)));
    const dense pivots = filled(smaller(t->m, t->n), 1, 0);
    for (int64_t i = 0; i < pivots.rows; i++) {
        AT(a, i, i) = 1;
        pivots.at[i] = (double)i + 1;
    }
    const array_parameter *parameters = linalg_signatures[routine].arrays;
    for (int i = 1; parameters[i].name; i++)
        if (parameters[i].use != IS_WRITTEN)
            request.in[i] = parameters[i].holds_integers ? pivots
                            : routine == ORGQR           ? filled(t->n, 1, 1)
                                                         : uniform_matrix(t, larger(t->m, t->n), 3);
    return request;
}

/* Of a solver's right-hand sides. */
static inline int index_of_b(linalg_routine routine) { return routine == GETRS || routine == GESV ? 2 : 1; }

#endif
