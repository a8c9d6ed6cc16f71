/* The picture of --plot: data and curves above, residuals below. */
#ifndef TOOLS_PLOT_H
#define TOOLS_PLOT_H

#include "fitting.h"

bool draw_plot(const dataset *d, const fit_results *results);

#endif
