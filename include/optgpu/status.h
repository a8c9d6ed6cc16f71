/* What a call returns, and how to learn more when it fails. */
#ifndef OPTGPU_STATUS_H
#define OPTGPU_STATUS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum optgpu_status {
    OPTGPU_OK = 0,
    OPTGPU_NOT_CONVERGED = 1,      /* An iteration did not converge. Fits still write all results. */
    OPTGPU_INVALID_ARGUMENT = 2,   /* No output was changed. */
    OPTGPU_INVALID_FORMULA = 3,    /* A mistake in a formula or in its list of parameters. */
    OPTGPU_INVALID_DATA = 4,       /* Bad data in a single problem; no output was changed. */
    OPTGPU_OUT_OF_MEMORY = 5,      /* On the host or on the device. */
    OPTGPU_DEVICE_UNAVAILABLE = 6, /* A driver, a run-time compiler or the device is missing. */
    OPTGPU_DEVICE_ERROR = 7,       /* The driver or its compiler reported a failure. */
    OPTGPU_UNSUPPORTED = 8,        /* The named device cannot do this work. */
    OPTGPU_CANCELLED = 9,          /* A callback ended the run early; all results are written. */
    OPTGPU_OVERFLOW = 10,          /* In a result, or in every step at a loss scaler's smallest scale. */
    OPTGPU_SINGULAR = 11,          /* A pivot is exactly 0. */
    OPTGPU_NOT_POSITIVE_DEFINITE = 12
} optgpu_status;

/* A status in words, which are never freed: its name in lower case without the prefix, such as "ok" or "not
 * converged". Any other value gives "unknown". It leaves the last error alone. */
const char *optgpu_status_name(optgpu_status status);

/* A sentence about the call that has just failed on this thread. Never NULL. Read it and the index before the
 * next call, which may replace them even if it succeeds. After a success they mean nothing. */
const char *optgpu_last_error(void);

/* The row, pivot, fit, item or formula position that the sentence is about, counted from 0; else -1. */
int64_t optgpu_last_error_index(void);

/* Replaces that sentence and its index, so that a binding to another language can report its own refusals in
 * the same place. A NULL message is an empty one. */
void optgpu_set_last_error(const char *message, int64_t index);

#ifdef __cplusplus
}
#endif

#endif
