#include "output.h"

#include "message.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_IN_MATRIX = 12, VALUE_WIDTH = 18 };

#define STRONG_CORRELATION 0.9

static void print_heading(const dataset *d, const fit_results *results) {
    const options *o = d->options;
    g_autofree char *formula = g_strdelimit(g_strdup(o->formula), "\t\r\n", ' ');
    printf("Model:  %s\n", formula);
    if (d->equation.catalogue_name)
        printf("        %s is %s\n", d->equation.catalogue_name,
               optgpu_catalogue_formula(d->equation.catalogue_name));
    printf("Data:   %s, %" PRId64 " point%s", d->table.source, d->points, plural(d->points));
    if (o->sigma)
        printf(", weighted by %s", shown(o->sigma));
    if (d->skipped > 0)
        printf("; %" PRId64 " row%s with missing values left out", d->skipped, plural(d->skipped));
    printf("\nSolver: %s, %s, on %s", o->method == OPTGPU_GAUSS_NEWTON ? "Gauss-Newton" : "Levenberg-Marquardt",
           o->type == OPTGPU_F32 ? "f32" : "f64", results->device);
    if (o->loss != OPTGPU_LOSS_SQUARES)
        printf(", %s loss", loss_name(o->loss));
    if (is_robust(o->loss))
        printf(" of scale %g", o->loss_scale);
    putchar('\n');
}

/* A value with a large offset, such as a time stamp, needs more digits to show those of its error. */
static int digits_for(double value, double error, optgpu_type type) {
    const int usual = type == OPTGPU_F32 ? 7 : 10, most = type == OPTGPU_F32 ? FLT_DECIMAL_DIG : DBL_DIG;
    const double needed = error > 0 ? log10(fabs(value) / error) + 3 : 0;
    return (int)fmin(fmax(needed, usual), most);
}

static void print_parameters(const options *o, const fit_outcome *fit, int name_width) {
    printf("  %-*s %*s   %s\n", name_width, "Parameter", VALUE_WIDTH, "Value", "Standard error");
    for (int i = 0; i < fit->parameter_count; i++) {
        const double value = fit->values[i], error = fit->errors[i], percent = 100 * error / fabs(value);
        printf("  %-*s %*.*g   ", name_width, o->parameters.names[i], VALUE_WIDTH,
               digits_for(value, error, o->type), value);
        if (fit->parameter_states[i] != OPTGPU_PARAMETER_ESTIMATED)
            printf("none: %s\n", optgpu_parameter_state_name(fit->parameter_states[i]));
        else if (percent < 999)
            printf("%-12.5g (%.3g%%)\n", error, percent);
        else
            printf("%.5g\n", error);
    }
}

static void print_correlation_matrix(char *const *names, const fit_outcome *fit, const int *known, int count,
                                     int name_width) {
    printf("\n  %-*s", name_width, "Correlation");
    for (int j = 0; j < count - 1; j++)
        printf(" %7s", names[known[j]]);
    for (int i = 1; i < count; i++) {
        printf("\n  %-*s", name_width, names[known[i]]);
        for (int j = 0; j < i; j++)
            printf(" %*.3f", MAX(7, (int)strlen(names[known[j]])), correlation(fit, known[i], known[j]));
    }
    putchar('\n');
}

static void print_strong_correlations(char *const *names, const fit_outcome *fit) {
    printf("\n  Correlations beyond +-%g:", STRONG_CORRELATION);
    bool any = false;
    for (int i = 0; i < fit->parameter_count; i++)
        for (int j = 0; j < i; j++)
            if (fabs(correlation(fit, i, j)) > STRONG_CORRELATION) {
                printf("\n  %7.3f  %s, %s", correlation(fit, i, j), names[j], names[i]);
                any = true;
            }
    puts(any ? "" : " none");
}

static void print_correlations(char *const *names, const fit_outcome *fit, int name_width) {
    int known[OPTGPU_MAX_FORMULA_PARAMETERS], count = 0;
    for (int i = 0; i < fit->parameter_count; i++)
        if (!isnan(correlation(fit, i, i)))
            known[count++] = i;
    if (count > MOST_IN_MATRIX)
        print_strong_correlations(names, fit);
    else if (count > 1)
        print_correlation_matrix(names, fit, known, count, name_width);
}

static void print_cost(const options *o, const fit_outcome *fit) {
    const char *total = o->sigma ? "Chi-square:" : "Sum of squares:", *reduced = "Reduced chi-square:";
    if (o->loss != OPTGPU_LOSS_SQUARES) {
        total = is_robust(o->loss) ? "Sum of losses:" : "Deviance:";
        reduced = is_robust(o->loss) ? "Reduced loss:" : "Reduced deviance:";
    }
    printf("\n  %-19s %.8g\n  %-19s %" PRId64 "\n", total, fit->cost, "Degrees of freedom:", fit->freedom);
    if (fit->freedom > 0)
        printf("  %-19s %.6g%s\n", reduced, fit->reduced_cost,
               o->sigma || o->loss != OPTGPU_LOSS_SQUARES
                   ? ""
                   : " (with sigma = 1; the errors are scaled by its root)");
    if (is_robust(o->loss))
        puts("  The standard errors are approximate under a robust loss.");
}

static void print_verdict(const fit_outcome *fit) {
    if (!fit->fitted)
        printf("NOT FITTED (%s): %s\n", optgpu_fit_state_name(fit->state), fit->problem);
    else if (fit->problem)
        printf("NOT CONVERGED (%s) after %d iteration%s: %s.\nThe values are only the best so far.\n",
               optgpu_fit_state_name(fit->state), fit->iterations, plural(fit->iterations), fit->problem);
    else
        printf("The fit converged after %d iteration%s.\n", fit->iterations, plural(fit->iterations));
    if (fit->rank_deficient)
        puts("WARNING: the fit is rank deficient. The data do not determine the parameters marked "
             "undetermined:\n"
             "other values fit equally well. Hold one with --fix, or simplify the formula.");
}

void print_report(const dataset *d, const fit_results *results) {
    const options *o = d->options;
    int name_width = (int)strlen("Correlation");
    for (int i = 0; i < o->parameters.count; i++)
        name_width = MAX(name_width, (int)strlen(o->parameters.names[i]));
    print_heading(d, results);
    for (int64_t index = 0; index < d->fits; index++) {
        const fit_outcome fit = outcome_of(results, index);
        putchar('\n');
        if (o->group)
            printf("== %s: %s (%" PRId64 " point%s)\n\n", shown(d->table.group.heading),
                   shown(group_of(d, index)), points_of(d, index), plural(points_of(d, index)));
        if (fit.fitted) {
            print_parameters(o, &fit, name_width);
            print_correlations(o->parameters.names, &fit, name_width);
            print_cost(o, &fit);
            putchar('\n');
        }
        print_verdict(&fit);
    }
    if (o->group)
        printf("\n%" PRId64 " of %" PRId64 " group%s converged.\n", results->converged, d->fits,
               plural(d->fits));
}
