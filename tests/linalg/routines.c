#include "linalg/routines.h"

#define READ(label, shape) \
    { .name = label, .sides = shape, .use = IS_READ }
#define UPDATED(label, shape) \
    { .name = label, .sides = shape, .use = IS_UPDATED }
#define WRITTEN(label, shape) \
    { .name = label, .sides = shape, .use = IS_WRITTEN }
#define PIVOTS(how) \
    { .name = "ipiv", .sides = "s", .use = how, .holds_integers = true }
#define OPTIONAL(label, integer) \
    { .name = label, .sides = "", .use = IS_WRITTEN, .holds_integers = integer, .optional = true }

const routine_signature linalg_signatures[] = {
    [GETRF] = {"getrf", "mn", {UPDATED("a", "mn"), PIVOTS(IS_WRITTEN)}},
    [GETRS] = {"getrs", "nk", {READ("a", "nn"), PIVOTS(IS_READ), UPDATED("b", "nk")}},
    [GESV] = {"gesv", "nk", {UPDATED("a", "nn"), PIVOTS(IS_WRITTEN), UPDATED("b", "nk")}},
    [GETRI] = {"getri", "n", {UPDATED("a", "nn"), PIVOTS(IS_READ)}},
    [GEDET] = {"gedet",
               "n",
               {READ("a", "nn"), PIVOTS(IS_READ), OPTIONAL("det", false), OPTIONAL("sign", false),
                OPTIONAL("log_abs", false)}},
    [GECON] = {"gecon", "n", {READ("a", "nn"), WRITTEN("rcond", "")}},
    [POTRF] = {"potrf", "n", {UPDATED("a", "nn")}},
    [POTRS] = {"potrs", "nk", {READ("a", "nn"), UPDATED("b", "nk")}},
    [GEQRF] = {"geqrf", "mn", {UPDATED("a", "mn"), WRITTEN("tau", "s")}},
    [ORGQR] = {"orgqr", "mnk", {UPDATED("a", "mn"), READ("tau", "k")}},
    [THIN_QR] = {"qr", "mn", {UPDATED("a", "mn"), WRITTEN("r", "nn")}},
    [LSTSQ] = {"lstsq", "mnk", {READ("a", "mn"), UPDATED("b", "lk"), OPTIONAL("rank", true)}},
    [GESVD] = {"gesvd", "mn", {UPDATED("a", "mn"), WRITTEN("s", "s"), WRITTEN("u", "mu"), WRITTEN("vt", "vn")}},
    [SYEV] = {"syev", "n", {UPDATED("a", "nn"), WRITTEN("w", "n")}},
    [GEEV] = {"geev",
              "n",
              {READ("a", "nn"), WRITTEN("wr", "n"), WRITTEN("wi", "n"), WRITTEN("vl", "nu"),
               WRITTEN("vr", "nv")}},
    [LANGE] = {"lange", "mn", {READ("a", "mn"), WRITTEN("value", "")}},
    [TRANSPOSE] = {"transpose", "mn", {READ("a", "mn"), WRITTEN("b", "nm")}},
    [TRANSPOSE_IN_PLACE] = {"transpose in place", "mn", {UPDATED("a", "k")}}};

#define MATRIX(i) x->array[i], x->ld[i]
#define CALL(name, ...) \
    (type == OPTGPU_F64 ? optgpu_d##name(x->ctx, x->layout, __VA_ARGS__) \
                        : optgpu_s##name(x->ctx, x->layout, __VA_ARGS__))

optgpu_status call_routine(linalg_routine routine, optgpu_type type, const raw_arguments *x) {
    const char first = x->letters[0], second = x->letters[1];
    const int64_t m = x->m, n = x->n, k = x->k;
    void *const *array = x->array;
    switch (routine) {
    case GETRF:
        return CALL(getrf, m, n, MATRIX(0), array[1]);
    case GETRS:
        return CALL(getrs, first, n, k, MATRIX(0), array[1], MATRIX(2));
    case GESV:
        return CALL(gesv, n, k, MATRIX(0), array[1], MATRIX(2));
    case GETRI:
        return CALL(getri, n, MATRIX(0), array[1]);
    case GEDET:
        return CALL(gedet, n, MATRIX(0), array[1], array[2], array[3], array[4]);
    case GECON:
        return type == OPTGPU_F64
                   ? optgpu_dgecon(x->ctx, x->layout, first, n, MATRIX(0), x->scalar, array[1])
                   : optgpu_sgecon(x->ctx, x->layout, first, n, MATRIX(0), (float)x->scalar, array[1]);
    case POTRF:
        return CALL(potrf, first, n, MATRIX(0));
    case POTRS:
        return CALL(potrs, first, n, k, MATRIX(0), MATRIX(1));
    case GEQRF:
        return CALL(geqrf, m, n, MATRIX(0), array[1]);
    case ORGQR:
        return CALL(orgqr, m, n, k, MATRIX(0), array[1]);
    case THIN_QR:
        return CALL(qr, m, n, MATRIX(0), MATRIX(1));
    case LSTSQ:
        return type == OPTGPU_F64
                   ? optgpu_dlstsq(x->ctx, x->layout, m, n, k, MATRIX(0), MATRIX(1), x->scalar, array[2])
                   : optgpu_slstsq(x->ctx, x->layout, m, n, k, MATRIX(0), MATRIX(1), (float)x->scalar,
                                   array[2]);
    case GESVD:
        return CALL(gesvd, first, second, m, n, MATRIX(0), array[1], MATRIX(2), MATRIX(3));
    case SYEV:
        return CALL(syev, first, second, n, MATRIX(0), array[1]);
    case GEEV:
        return CALL(geev, first, second, n, MATRIX(0), array[1], array[2], MATRIX(3), MATRIX(4));
    case LANGE:
        return CALL(lange, first, m, n, MATRIX(0), array[1]);
    case TRANSPOSE:
        return CALL(transpose, m, n, MATRIX(0), MATRIX(1));
    default:
        return CALL(transpose, m, n, MATRIX(0), array[0], x->ld[1]);
    }
}
