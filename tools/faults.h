/* Why a fit cannot be made or did not converge, in terms of the user's file and options. */
#ifndef TOOLS_FAULTS_H
#define TOOLS_FAULTS_H

#include "dataset.h"

/* NULL if the fit's data are sound. The caller frees this text and the next. */
char *find_data_fault(const dataset *d, int64_t fit);

char *explain_state(const dataset *d, int64_t fit, int32_t state);

/* Refuses a column that fp32 rounds to zero, and warns of one whose variation it blurs. */
bool check_resolution(const dataset *d);

#endif
