#include "plot.h"

#include "gnuplot.h"
#include "library.h"
#include "message.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { CURVE_SAMPLES = 1000, MANY_POINTS = 500, CROWD_OF_POINTS = 20000 };

static const char *const colours[] = {"0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "56b4e9",
                                      "000000", "882255", "999933", "332288", "888888", "44aa99"};
enum { MOST_CURVES = G_N_ELEMENTS(colours) };

typedef struct {
    const dataset *d;
    const fit_results *results;
    GString *script;
    int count;
    int64_t fits[MOST_CURVES];
    int64_t points;
    double left, right; /* the extent of the abscissa */
} picture;

/* The formula's first variable, or the row if it has none. */
static double abscissa(const dataset *d, int64_t point) {
    return d->variable_count > 0 ? d->variables[0][point] : (double)d->rows[point] + 1;
}

/* With several variables the model is no curve, and is marked at the data's points. */
static bool has_curve(const dataset *d) { return d->variable_count <= 1; }

static bool append_points(picture *p, int index) {
    const dataset *d = p->d;
    const int64_t fit = p->fits[index], first = d->offsets[fit], count = points_of(d, fit);
    g_autoptr(GArray) storage = g_array_sized_new(false, false, sizeof(double), (guint)count);
    double *model = &g_array_index(storage, double, 0);
    TRY(evaluate(d->equation.right, d->variables, first, count, outcome_of(p->results, fit).values, model));
    g_string_append_printf(p->script, "$points%d << END\n", index);
    for (int64_t i = 0; i < count; i++) {
        const double x = abscissa(d, first + i), y = d->observed[first + i];
        const double sigma = d->sigma ? d->sigma[first + i] : 1;
        g_string_append_printf(p->script, "%.15g %.15g %.6g %.15g %.6g\n", x, y, sigma, model[i],
                               (y - model[i]) / sigma);
        p->left = fmin(p->left, x);
        p->right = fmax(p->right, x);
    }
    g_string_append(p->script, "END\n");
    p->points += count;
    return true;
}

static int compare_reals(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Samples the model evenly and at the data too, which may crowd where it changes quickly. */
static bool append_curve(picture *p, int index) {
    const dataset *d = p->d;
    const int64_t fit = p->fits[index], first = d->offsets[fit], count = points_of(d, fit);
    double low = HUGE_VAL, high = -HUGE_VAL, x[2 * CURVE_SAMPLES], y[2 * CURVE_SAMPLES];
    for (int64_t i = first; i < first + count; i++) {
        low = fmin(low, abscissa(d, i));
        high = fmax(high, abscissa(d, i));
    }
    const int at_data = (int)MIN(count, CURVE_SAMPLES), samples = CURVE_SAMPLES + at_data;
    for (int i = 0; i < CURVE_SAMPLES; i++)
        x[i] = low + (high - low) * i / (CURVE_SAMPLES - 1);
    for (int i = 0; i < at_data; i++)
        x[CURVE_SAMPLES + i] = abscissa(d, first + i * count / at_data);
    qsort(x, (size_t)samples, sizeof *x, compare_reals);
    TRY(evaluate(d->equation.right, (double *[]){x}, 0, samples, outcome_of(p->results, fit).values, y));
    g_string_append_printf(p->script, "$curve%d << END\n", index);
    for (int i = 0; i < samples; i++)
        g_string_append_printf(p->script, "%.15g %.15g\n", x[i], isfinite(y[i]) ? y[i] : (double)NAN);
    g_string_append(p->script, "END\n");
    return true;
}

static void set_text(GString *script, const char *setting, const char *text) {
    g_string_append_printf(script, "set %s ", setting);
    gnuplot_append_text(script, text);
    g_string_append_c(script, '\n');
}

static void append_marks(const picture *p, int index, const char *columns, const char *style) {
    g_string_append_printf(p->script, "$points%d using %s with %s pointtype %d pointsize %g linecolor '#%s' ",
                           index, columns, style, p->points > CROWD_OF_POINTS ? 0 : 7,
                           p->points > MANY_POINTS ? 0.3 : 0.7, colours[index]);
}

static void append_model(const picture *p, int index) {
    const fit_outcome fit = outcome_of(p->results, p->fits[index]);
    const char *group = group_of(p->d, p->fits[index]), *colour = colours[group ? index : 1];
    if (has_curve(p->d))
        g_string_append_printf(p->script, "$curve%d using 1:2 with lines linewidth 2", index);
    else
        g_string_append_printf(p->script, "$points%d using 1:4 with points pointtype 2", index);
    g_string_append_printf(p->script, " linecolor '#%s' title ", colour);
    g_autofree char *title = g_strconcat(group ? group : "fit", fit.problem ? " (not converged)" : "", NULL);
    gnuplot_append_text(p->script, title);
}

static void append_upper_panel(const picture *p) {
    const bool with_bars = p->d->sigma && p->points <= MANY_POINTS;
    g_autofree char *title = g_strdelimit(g_strdup(p->d->options->formula), "\t\r\n", ' ');
    set_text(p->script, "title", title);
    set_text(p->script, "ylabel", observed_label(p->d));
    g_string_append(p->script,
                    "set tmargin at screen 0.93\nset bmargin at screen 0.36\nset format x ''\nplot ");
    for (int i = 0; i < p->count; i++) {
        append_marks(p, i, with_bars ? "1:2:3" : "1:2", with_bars ? "yerrorbars" : "points");
        g_string_append(p->script, p->d->options->group ? "notitle, " : "title 'data', ");
    }
    for (int i = 0; i < p->count; i++) {
        append_model(p, i);
        g_string_append(p->script, i + 1 < p->count ? ", " : "\n");
    }
}

static void append_lower_panel(const picture *p) {
    const dataset *d = p->d;
    set_text(p->script, "xlabel", d->variable_count > 0 ? variable_column(d, 0)->heading : "data row");
    set_text(p->script, "ylabel", d->sigma ? "(data - fit) / sigma" : "data - fit");
    g_string_append(p->script, "unset title\nset tmargin at screen 0.33\nset bmargin at screen 0.1\n"
                               "set format x '%.10g'\nplot 0 linecolor 'gray40' notitle");
    for (int i = 0; i < p->count; i++) {
        g_string_append(p->script, ", ");
        append_marks(p, i, "1:5", "points");
        g_string_append(p->script, "notitle");
    }
    g_string_append_c(p->script, '\n');
}

static void append_panels(const picture *p) {
    const double margin = p->right > p->left ? (p->right - p->left) / 50 : fmax(fabs(p->left) / 50, 1);
    g_string_append_printf(p->script,
                           "set multiplot\nset lmargin at screen 0.12\nset rmargin at screen %g\nset key %s\n"
                           "set grid linecolor 'gray80'\nset errorbars 0\nset pointintervalbox 0\n"
                           "set xrange [%.16e:%.16e]\nset offsets 0, 0, graph 0.03, graph 0.03\n",
                           p->d->options->group ? 0.8 : 0.96,
                           p->d->options->group ? "at screen 0.81, 0.93 top left Left reverse samplen 2"
                                                : "opaque",
                           p->left - margin, p->right + margin);
    append_upper_panel(p);
    append_lower_panel(p);
    g_string_append(p->script, "unset multiplot\n");
}

bool draw_plot(const dataset *d, const fit_results *results) {
    g_autoptr(GString) script = g_string_new("");
    picture p = {d, results, script, .left = HUGE_VAL, .right = -HUGE_VAL};
    for (int64_t fit = 0; fit < d->fits && p.count < MOST_CURVES; fit++)
        if (outcome_of(results, fit).fitted)
            p.fits[p.count++] = fit;
    if (p.count == 0) {
        tell("%s was not written, because nothing was fitted", shown(d->options->plot));
        return true;
    }
    if (p.count < d->fits)
        tell("note: the plot shows %d of the %" PRId64 " groups", p.count, d->fits);
    for (int i = 0; i < p.count; i++)
        TRY(append_points(&p, i) && (!has_curve(d) || append_curve(&p, i)));
    append_panels(&p);
    return gnuplot_draw(script, d->options->plot);
}
