/* A back end on host memory whose streams do nothing until they are waited for, so a missing wait shows. */
#ifndef TESTS_MOCK_DEVICE_H
#define TESTS_MOCK_DEVICE_H

#include "gpu/session.h"

typedef struct {
    int compilations;
    int loaded_kernels;
    int live_blocks;
    int calls_until_failure; /* counts allocations, copies and launches; 0 for never */
} mock_counters;

extern mock_counters mock;

gpu_session *open_mock_session(void);

/* What the mock's launch takes for its argument. */
typedef struct {
    void (*run)(char *const *addresses, const int64_t *numbers);
    char *addresses[6];
    int64_t numbers[6];
} mock_command;

#endif
