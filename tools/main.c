/* optgpu-fit: fits a formula to the columns of a table. */
#include "gnuplot.h"
#include "listings.h"
#include "message.h"
#include "output.h"
#include "plot.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_CONVERGED = 0, EXIT_NOT_CONVERGED = 1, EXIT_BAD_INPUT = 2 };

static bool flush_output(void) {
    return (fflush(stdout) == 0 && !ferror(stdout)) || REFUSE("cannot write the output: %s", strerror(errno));
}

/* For whoever sends the results to a file or a program. */
static void tell_first_problem(const dataset *d, const fit_results *results) {
    int64_t first = 0;
    while (!results->problems[first])
        first++;
    if (d->options->group)
        tell("%" PRId64 " of %" PRId64 " groups did not converge. The first is '%s': %s",
             d->fits - results->converged, d->fits, shown(group_of(d, first)), results->problems[first]);
    else if (d->options->json)
        tell("the fit did not converge: %s", results->problems[first]);
}

static int fit(const options *o) {
    progress_line progress = progress_begin();
    g_auto(dataset) d = {0};
    g_auto(fit_results) results = {0};
    if ((o->plot && !gnuplot_check_destination(o->plot, o->path)) || !dataset_load(&d, o) ||
        !run_fits(&results, &d, &progress))
        return EXIT_BAD_INPUT;
    (o->json ? print_json : print_report)(&d, &results);
    const bool printed = flush_output(), converged = results.converged == d.fits;
    if (!converged)
        tell_first_problem(&d, &results);
    if ((o->plot && !draw_plot(&d, &results)) || !printed)
        return EXIT_BAD_INPUT;
    return converged ? EXIT_CONVERGED : EXIT_NOT_CONVERGED;
}

/* GLib would abort when memory or one of its counts runs out. This takes no more memory. */
static void end_without_memory(const char *domain, GLogLevelFlags level, const char *message, void *user) {
    if (!strstr(message, "allocat") && !strstr(message, "overflow")) {
        g_log_default_handler(domain, level, message, user);
        return;
    }
    fputs("optgpu-fit: the table is too large for the memory; split it, or leave out unused columns\n", stderr);
    _Exit(EXIT_BAD_INPUT);
}

int main(int argc, char **argv) {
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, end_without_memory, NULL);
    g_auto(options) o = {0};
    if (!options_parse(&o, argc, argv))
        return EXIT_BAD_INPUT;
    if (o.task == TASK_FIT)
        return fit(&o);
    if (o.task == TASK_HELP)
        print_help();
    else if (o.task == TASK_VERSION)
        print_version();
    else if (o.task == TASK_LIST_MODELS)
        print_models();
    else if (!print_devices())
        return EXIT_BAD_INPUT;
    return flush_output() ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
