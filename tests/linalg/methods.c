#include "linalg/methods.h"

#include "linalg/gpu/sweeps.h"
#include "linalg/polar_svd.h"
#include "linalg/qr_factors.h"

static linalg_work start(optgpu_type type) {
    linalg_work work;
    REQUIRE_OK(optgpu_start_work(&work, test_context(), type, OPTGPU_COL_MAJOR));
    REQUIRE_OK(optgpu_choose_device(&work, (dense){0}, 0));
    return work;
}

static dense packed(const double *values, int64_t rows, int64_t columns) {
    dense a = column_at((double *)values, rows);
    a.columns = columns;
    return a;
}

bool qr_needs_reflectors(optgpu_type type, int64_t m, int64_t n, double *a, double *r) {
    linalg_work work = start(type);
    qr_factors f =
        optgpu_factor_qr(&work, working_copy(&work, packed(a, m, n)), (qr_request){.label = LABEL("a")});
    move(&work, packed(r, n, n), f.r);
    optgpu_make_q(&work, &f);
    move(&work, packed(a, m, n), f.basis);
    REQUIRE_OK(optgpu_end_work(&work, work.status));
    return has_elements(f.tau);
}

bool svd_by_polar_method(optgpu_type type, int64_t m, int64_t n, const double *a, double *s, double *u,
                         int64_t columns, double *vt) {
    linalg_work work = start(type);
    const dense values = new_on_host(&work, type, n, 1);
    const dense left = new_matrix(&work, m, columns), right = new_matrix(&work, n, n);
    const bool is_accepted = optgpu_polar_svd(&work, working_copy(&work, packed(a, m, n)), values, left, right);
    if (is_accepted) {
        move(&work, packed(s, n, 1), values);
        move(&work, packed(u, m, columns), left);
        move(&work, packed(vt, n, n), right);
    }
    REQUIRE_OK(optgpu_end_work(&work, work.status));
    return is_accepted;
}

void launch_each_kernel(void *session, optgpu_type type) {
    linalg_work work = {.type = type, .gpu = session};
    const dense a = new_matrix(&work, 256, 8), triangle = in_form(rows_of(a, 0, 8), AS_UPPER);
    fill(&work, a, AS_IDENTITY);
    optgpu_survey(&work, a, 1);
    optgpu_substitute_on_gpu(&work, triangle, transposed(a));
    optgpu_substitute_on_gpu(&work, triangle, new_matrix(&work, 8, 256));
    REQUIRE_OK(optgpu_end_work(&work, work.status));
}
