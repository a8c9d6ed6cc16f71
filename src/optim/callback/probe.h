/* One column of a Jacobian by finite differences: where it is taken, and what that shows. */
#ifndef OPTGPU_OPTIM_CALLBACK_PROBE_H
#define OPTGPU_OPTIM_CALLBACK_PROBE_H

/* The parameter's other values, in the job's type. `near` is the parameter itself if it is fixed, and so is
 * `far` for a forward difference. */
typedef struct probe {
    double near, far;
} probe;

/* Each is a greatest value over the rows, so blocks and processes combine theirs by taking the greater. */
typedef struct probe_findings {
    double slope;
    double bend;                    /* half the change in the slope over one step, beyond rounding */
    double near_failed, far_failed; /* 1 if the model is undefined there */
} probe_findings;

enum { FINDINGS_PER_PROBE = sizeof(probe_findings) / sizeof(double) };

#endif
