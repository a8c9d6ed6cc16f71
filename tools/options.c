#include "options.h"

#include "message.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

enum {
    OPERAND = 1,
    HELP = 'h',
    START = 256,
    LOWER,
    UPPER,
    FIX,
    SIGMA,
    GROUP,
    LOSS,
    LOSS_SCALE,
    METHOD,
    PRECISION,
    DEVICE,
    MAX_ITERATIONS,
    SKIP_MISSING,
    COLUMNS,
    DECIMAL,
    JSON,
    PLOT,
    LIST_DEVICES,
    LIST_MODELS,
    VERSION
};

static const struct option known[] = {{"start", required_argument, NULL, START},
                                      {"lower", required_argument, NULL, LOWER},
                                      {"upper", required_argument, NULL, UPPER},
                                      {"fix", required_argument, NULL, FIX},
                                      {"sigma", required_argument, NULL, SIGMA},
                                      {"group", required_argument, NULL, GROUP},
                                      {"loss", required_argument, NULL, LOSS},
                                      {"loss-scale", required_argument, NULL, LOSS_SCALE},
                                      {"method", required_argument, NULL, METHOD},
                                      {"precision", required_argument, NULL, PRECISION},
                                      {"device", required_argument, NULL, DEVICE},
                                      {"max-iterations", required_argument, NULL, MAX_ITERATIONS},
                                      {"skip-missing", no_argument, NULL, SKIP_MISSING},
                                      {"columns", required_argument, NULL, COLUMNS},
                                      {"decimal", required_argument, NULL, DECIMAL},
                                      {"json", no_argument, NULL, JSON},
                                      {"plot", required_argument, NULL, PLOT},
                                      {"list-devices", no_argument, NULL, LIST_DEVICES},
                                      {"list-models", no_argument, NULL, LIST_MODELS},
                                      {"help", no_argument, NULL, HELP},
                                      {"version", no_argument, NULL, VERSION},
                                      {NULL, 0, NULL, 0}};

/* Each list is in the order of its enumeration. */
static const char *const losses[] = {"squares", "huber", "cauchy", "soft_l1", "poisson", NULL};
static const char *const methods[] = {"lm", "gn", NULL};
static const char *const precisions[] = {"f64", "f32", NULL};
static const char *const decimal_marks[] = {"point", "comma", NULL};

const char *loss_name(optgpu_loss loss) { return losses[loss]; }

static bool choose(const char *option, const char *text, const char *const *words, int *choice) {
    for (*choice = 0; words[*choice]; ++*choice)
        if (strcmp(text, words[*choice]) == 0)
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    return REFUSE("%s is '%s', but must be one of: %s", option, shown(text), list);
}

/* A repeated list option continues its list. */
static bool extend(char **list, const char *more) {
    g_autofree char *earlier = *list;
    *list = earlier ? g_strjoin(",", earlier, more, NULL) : g_strdup(more);
    return true;
}

static bool take_operand(options *o, const char *text) {
    if (o->formula)
        return REFUSE(
            "'%s' is one argument too many; put the formula in single quotes, and no spaces in a list",
            shown(text));
    *(o->path ? &o->formula : &o->path) = text;
    return true;
}

static bool take_headings(options *o, const char *text) {
    g_strfreev(o->headings);
    o->headings = g_strsplit(text, ",", -1);
    for (char **heading = o->headings; *heading; heading++)
        g_strstrip(*heading);
    return *o->headings || REFUSE("--columns takes the columns' names, as in --columns x,y");
}

static bool take_choice(options *o, int key, const char *text) {
    int choice = 0;
    if (key == LOSS) {
        TRY(choose("--loss", strcmp(text, "linear") == 0 ? "squares" : text, losses, &choice));
        o->loss = (optgpu_loss)choice;
    } else if (key == METHOD) {
        TRY(choose("--method", text, methods, &choice));
        o->method = (optgpu_method)choice;
    } else if (key == PRECISION) {
        TRY(choose("--precision", text, precisions, &choice));
        o->type = (optgpu_type)choice;
    } else {
        TRY(choose("--decimal", text, decimal_marks, &choice));
        o->decimal = ".,"[choice];
    }
    return true;
}

static bool take(options *o, int key, const char *text) {
    const bool is_file_name = key == PLOT || (key == OPERAND && !o->path);
    if (!is_file_name && !g_utf8_validate(text, -1, NULL))
        return REFUSE("the argument '%s' is not UTF-8 text", shown(text));
    switch (key) {
    case OPERAND:
        return take_operand(o, text);
    case START:
        return extend(&o->lists.start, text);
    case LOWER:
        return extend(&o->lists.lower, text);
    case UPPER:
        return extend(&o->lists.upper, text);
    case FIX:
        return extend(&o->lists.fix, text);
    case COLUMNS:
        return take_headings(o, text);
    case LOSS:
    case METHOD:
    case PRECISION:
    case DECIMAL:
        return take_choice(o, key, text);
    case LOSS_SCALE:
        return (parse_real(text, &o->loss_scale) && isfinite(o->loss_scale) && o->loss_scale > 0) ||
               REFUSE("--loss-scale is '%s', but must be a positive number", shown(text));
    case MAX_ITERATIONS:
        return g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &o->max_iterations, NULL) ||
               REFUSE("--max-iterations is '%s', but must be a whole number from 0 to %d", shown(text),
                      INT32_MAX);
    case SIGMA:
        o->sigma = text;
        return true;
    case GROUP:
        o->group = text;
        return true;
    case DEVICE:
        o->device = text;
        return true;
    case PLOT:
        o->plot = text;
        return true;
    case SKIP_MISSING:
        o->skip_missing = true;
        return true;
    case JSON:
        o->json = true;
        return true;
    case HELP:
        o->task = TASK_HELP;
        return true;
    case VERSION:
        o->task = TASK_VERSION;
        return true;
    case LIST_DEVICES:
        o->task = TASK_LIST_DEVICES;
        return true;
    case LIST_MODELS:
        o->task = TASK_LIST_MODELS;
        return true;
    default:
        return REFUSE("--help lists the options");
    }
}

static bool check_fit(options *o) {
    if (!o->formula)
        return REFUSE("give a file and a formula, as in\n"
                      "    optgpu-fit data.csv 'y = a*exp(-b*x)+c' --start a=1,b=0.5,c=0\n--help says more");
    if (o->loss_scale > 0 && !is_robust(o->loss))
        return REFUSE("--loss-scale needs --loss huber, cauchy or soft_l1");
    if (o->loss_scale == 0)
        o->loss_scale = 1;
    if (o->type == OPTGPU_F32 && !isnormal((float)o->loss_scale))
        return REFUSE("--loss-scale is outside the range of --precision f32");
    if (o->sigma && o->loss == OPTGPU_LOSS_POISSON)
        return REFUSE("--loss poisson takes no --sigma, because counts imply their own errors");
    return parameters_parse(&o->parameters, &o->lists, o->type);
}

bool options_parse(options *o, int argc, char **argv) {
    o->max_iterations = DEFAULT_ITERATIONS;
    /* The leading '-' lets options follow the operands even under POSIXLY_CORRECT. */
    for (int key; (key = getopt_long(argc, argv, "-h", known, NULL)) != -1;)
        TRY(take(o, key, optarg ? optarg : ""));
    for (; optind < argc; optind++)
        TRY(take(o, OPERAND, argv[optind]));
    return o->task != TASK_FIT || check_fit(o);
}

void options_clear(options *o) {
    g_free(o->lists.start);
    g_free(o->lists.lower);
    g_free(o->lists.upper);
    g_free(o->lists.fix);
    g_strfreev(o->headings);
    parameters_clear(&o->parameters);
}
