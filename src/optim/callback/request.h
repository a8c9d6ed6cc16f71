/* What a callback's getters read. */
#ifndef OPTGPU_OPTIM_CALLBACK_REQUEST_H
#define OPTGPU_OPTIM_CALLBACK_REQUEST_H

#include "optgpu/callback.h"

struct optgpu_request {
    int64_t fit_count;
    const int64_t *host_fits;
    const int64_t *fits; /* beside the parameters */
    int64_t first_row;
    int64_t row_count;
    optgpu_type type;
    void *stream;
};

#endif
