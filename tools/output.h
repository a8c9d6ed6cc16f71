/* The results on standard output. */
#ifndef TOOLS_OUTPUT_H
#define TOOLS_OUTPUT_H

#include "fitting.h"

void print_report(const dataset *d, const fit_results *results);
void print_json(const dataset *d, const fit_results *results);

#endif
