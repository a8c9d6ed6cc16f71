/* Fortran's GEMM and SYRK on $OPTGPU_DEVICE, to be preloaded into Netlib's testers. At exit it says how many
 * calls it served, and where. */
#include "optgpu.h"

#include <stdio.h>
#include <stdlib.h>

static optgpu_context *shared_context;
static char device[OPTGPU_DEVICE_TEXT_BYTES];
static long gemm_calls, syrk_calls;

static void require(optgpu_status status) {
    if (status != OPTGPU_OK) {
        fprintf(stderr, "%s\n", optgpu_last_error());
        _Exit(1);
    }
}

static optgpu_context *context(void) {
    if (!shared_context)
        require(optgpu_context_create(&shared_context, NULL));
    return shared_context;
}

static void count(long *calls, optgpu_status status) {
    require(status);
    snprintf(device, sizeof device, "%s", optgpu_context_device(shared_context));
    ++*calls;
}

__attribute__((destructor)) static void report(void) {
    if (shared_context)
        fprintf(stderr, "%ld calls of GEMM on %s\n%ld calls of SYRK on %s\n", gemm_calls, device, syrk_calls,
                device);
}

static optgpu_transpose transpose(const char *letter) {
    return *letter == 'N' ? OPTGPU_NO_TRANS : *letter == 'T' ? OPTGPU_TRANS : OPTGPU_CONJ_TRANS;
}

/* Only Fortran calls them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define DEFINE_ROUTINES(prefix, real) \
    void prefix##gemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k, \
                       const real *alpha, const real *a, const int *lda, const real *b, const int *ldb, \
                       const real *beta, real *c, const int *ldc) { \
        count(&gemm_calls, \
              optgpu_##prefix##gemm(context(), OPTGPU_COL_MAJOR, transpose(transa), transpose(transb), *m, *n, \
                                    *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc)); \
    } \
    void prefix##syrk_(const char *uplo, const char *trans, const int *n, const int *k, const real *alpha, \
                       const real *a, const int *lda, const real *beta, real *c, const int *ldc) { \
        count(&syrk_calls, \
              optgpu_##prefix##syrk(context(), OPTGPU_COL_MAJOR, *uplo == 'U' ? OPTGPU_UPPER : OPTGPU_LOWER, \
                                    transpose(trans), *n, *k, *alpha, a, *lda, *beta, c, *ldc)); \
    }

DEFINE_ROUTINES(d, double)
DEFINE_ROUTINES(s, float)
