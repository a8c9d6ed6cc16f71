/* Decides which allocation or driver call fails, and counts what is held. The runner is linked so that each of
 * them passes a point here; see host_wrappers.c and driver_wrappers.c. */
#ifndef TESTS_FAULTS_INJECTOR_H
#define TESTS_FAULTS_INJECTOR_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { HOST_MEMORY, DEVICE_MEMORY, DRIVER_CALL } point_kind;

typedef struct {
    const char *function;
    point_kind kind;
    uint64_t site, stack; /* hashes of the nearest callers, and of all */
} fault_point;

/* A run in which nothing fails, and whose first `room` points are listed. */
void plan_survey(fault_point *points, int64_t room);

/* A run in which the point of that index fails. If the fault `lasts`, so do all later ones of its kind. */
void plan_fault(int64_t index, bool lasts);

/* Points count only while the injector is armed. */
void arm_injector(bool is_armed);

int64_t points_passed(void);

/* The first point that failed since the plan was made, or NULL. */
const fault_point *injected_fault(void);

/* Nothing more fails under this plan. */
void end_fault(void);

typedef struct {
    int64_t host, driver;
} holdings;

/* Only a difference between two of these means anything. */
holdings current_holdings(void);

/* For the wrappers. */
bool point_fails(point_kind kind, const char *function);
void count_host_blocks(int change);
void count_driver_objects(int change);

#endif
