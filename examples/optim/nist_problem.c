#include "nist_problem.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_PARAMETER_LINE = 41, FIRST_DATA_LINE = 61 };

static const struct {
    const char *name;
    int parameter_count;
    const char *formula;
} models[NIST_PROBLEMS] = {
    {"Bennett5", 3, "b1*(b2+x)^(-1/b3)"},
    {"BoxBOD", 2, "b1*(1-exp(-b2*x))"},
    {"Chwirut1", 3, "exp(-b1*x)/(b2+b3*x)"},
    {"Chwirut2", 3, "exp(-b1*x)/(b2+b3*x)"},
    {"DanWood", 2, "b1*x^b2"},
    {"ENSO", 9,
     "b1+b2*cos(2*pi*x/12)+b3*sin(2*pi*x/12)+b5*cos(2*pi*x/b4)+b6*sin(2*pi*x/b4)+b8*cos(2*pi*x/"
     "b7)+b9*sin(2*pi*x/b7)"},
    {"Eckerle4", 3, "(b1/b2)*exp(-0.5*((x-b3)/b2)^2)"},
    {"Gauss1", 8, "b1*exp(-b2*x)+b3*exp(-((x-b4)^2)/b5^2)+b6*exp(-((x-b7)^2)/b8^2)"},
    {"Gauss2", 8, "b1*exp(-b2*x)+b3*exp(-((x-b4)^2)/b5^2)+b6*exp(-((x-b7)^2)/b8^2)"},
    {"Gauss3", 8, "b1*exp(-b2*x)+b3*exp(-((x-b4)^2)/b5^2)+b6*exp(-((x-b7)^2)/b8^2)"},
    {"Hahn1", 7, "(b1+b2*x+b3*x^2+b4*x^3)/(1+b5*x+b6*x^2+b7*x^3)"},
    {"Kirby2", 5, "(b1+b2*x+b3*x^2)/(1+b4*x+b5*x^2)"},
    {"Lanczos1", 6, "b1*exp(-b2*x)+b3*exp(-b4*x)+b5*exp(-b6*x)"},
    {"Lanczos2", 6, "b1*exp(-b2*x)+b3*exp(-b4*x)+b5*exp(-b6*x)"},
    {"Lanczos3", 6, "b1*exp(-b2*x)+b3*exp(-b4*x)+b5*exp(-b6*x)"},
    {"MGH09", 4, "b1*(x^2+x*b2)/(x^2+x*b3+b4)"},
    {"MGH10", 3, "b1*exp(b2/(x+b3))"},
    {"MGH17", 5, "b1+b2*exp(-x*b4)+b3*exp(-x*b5)"},
    {"Misra1a", 2, "b1*(1-exp(-b2*x))"},
    {"Misra1b", 2, "b1*(1-(1+b2*x/2)^(-2))"},
    {"Misra1c", 2, "b1*(1-(1+2*b2*x)^(-0.5))"},
    {"Misra1d", 2, "b1*b2*x/(1+b2*x)"},
    {"Nelson", 3, "b1-b2*x1*exp(-b3*x2)"},
    {"Rat42", 3, "b1/(1+exp(b2-b3*x))"},
    {"Rat43", 4, "b1/((1+exp(b2-b3*x))^(1/b4))"},
    {"Roszman1", 4, "b1-b2*x-atan(b3/(x-b4))/pi"},
    {"Thurber", 7, "(b1+b2*x+b3*x^2+b4*x^3)/(1+b5*x+b6*x^2+b7*x^3)"},
};

/* Nelson alone has two predictors, and models the logarithm of its response. */
static bool is_nelson(const nist_problem *problem) { return strcmp(problem->name, "Nelson") == 0; }

static bool read_numbers(const char *text, int count, double *numbers) {
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = strtod(text, &end);
        if (end == text)
            return false;
        text = end;
    }
    return true;
}

static bool read_labelled(const char *line, const char *label, double *number) {
    return strncmp(line, label, strlen(label)) != 0 || read_numbers(line + strlen(label), 1, number);
}

static bool read_line(const char *line, int number, nist_problem *problem, double *stated_points) {
    double values[4] = {0};
    const int j = number - FIRST_PARAMETER_LINE;
    if (j >= 0 && j < problem->parameter_count) {
        const char *equals = strchr(line, '=');
        if (!equals || !read_numbers(equals + 1, 4, values))
            return false;
        problem->start[0][j] = values[0];
        problem->start[1][j] = values[1];
        problem->certified[j] = values[2];
        problem->certified_errors[j] = values[3];
    } else if (number >= FIRST_DATA_LINE && line[strspn(line, " \t\r\n")] != '\0') {
        if (problem->points == NIST_MOST_POINTS || !read_numbers(line, is_nelson(problem) ? 3 : 2, values))
            return false;
        problem->response[problem->points] = is_nelson(problem) ? log(values[0]) : values[0];
        problem->predictors[0][problem->points] = values[1];
        problem->predictors[1][problem->points++] = values[2];
    }
    return read_labelled(line, "Residual Sum of Squares:", &problem->certified_cost) &&
           read_labelled(line, "Number of Observations:", stated_points);
}

bool nist_read(const char *folder, int index, nist_problem *problem) {
    *problem = (nist_problem){.name = models[index].name,
                              .formula = models[index].formula,
                              .parameters = "b1,b2,b3,b4,b5,b6,b7,b8,b9",
                              .parameter_count = models[index].parameter_count};
    problem->parameters[3 * problem->parameter_count - 1] = '\0';
    char path[PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s.dat", folder, problem->name);
    FILE *file = fopen(path, "r");
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        return false;
    }
    double stated_points = -1;
    int number = 0;
    bool readable = true;
    while (readable && fgets(line, sizeof line, file))
        readable = read_line(line, ++number, problem, &stated_points);
    fclose(file);
    if (!readable)
        fprintf(stderr, "%s: line %d is not in NIST's format\n", path, number);
    else if (problem->points != stated_points)
        fprintf(stderr, "%s: its %d observations are not the number that its header states\n", path,
                problem->points);
    return readable && problem->points == stated_points;
}

optgpu_status nist_plan(optgpu_context *ctx, const nist_problem *problem, optgpu_fit **fit) {
    optgpu_model *model = NULL;
    optgpu_status status = optgpu_model_parse(&model, problem->formula, problem->parameters);
    if (status == OPTGPU_OK)
        status = optgpu_fit_create(fit, ctx, model, OPTGPU_F64);
    for (int k = 0; status == OPTGPU_OK && k < optgpu_model_variable_count(model); k++)
        status = optgpu_fit_set_variable(*fit, optgpu_model_variable_name(model, k), problem->predictors[k], 0);
    optgpu_model_destroy(model);
    return status == OPTGPU_OK ? optgpu_fit_set_input(*fit, OPTGPU_IN_OBSERVED, problem->response, 0) : status;
}

double nist_digits(int count, const double *values, const double *certified) {
    double digits = 11;
    for (int j = 0; j < count; j++) {
        const double error = fabs(values[j] / certified[j] - 1);
        digits = error < 1 ? fmin(digits, -log10(error)) : 0;
    }
    return digits;
}
