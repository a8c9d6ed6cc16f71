#include "optim/callback/request.h"

#include <stddef.h>

int64_t optgpu_request_fit_count(const optgpu_request *request) { return request ? request->fit_count : 0; }

int64_t optgpu_request_fit(const optgpu_request *request, int64_t k) {
    return request && k >= 0 && k < request->fit_count ? request->host_fits[k] : -1;
}

const int64_t *optgpu_request_fits(const optgpu_request *request) { return request ? request->fits : NULL; }

int64_t optgpu_request_first_row(const optgpu_request *request) { return request ? request->first_row : 0; }

int64_t optgpu_request_row_count(const optgpu_request *request) { return request ? request->row_count : 0; }

optgpu_type optgpu_request_type(const optgpu_request *request) { return request ? request->type : OPTGPU_F64; }

void *optgpu_request_stream(const optgpu_request *request) { return request ? request->stream : NULL; }
