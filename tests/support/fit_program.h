/* Runs optgpu-fit as its users do, in the scratch folder. */
#ifndef TESTS_FIT_PROGRAM_H
#define TESTS_FIT_PROGRAM_H

#include "support/harness.h"

typedef struct {
    const char *const *arguments; /* ends with NULL */
    const char *input;
    const char *variable;    /* "NAME=value" for the environment, after OPTGPU_DEVICE=cpu */
    const char *output_path; /* in place of a captured standard output */
    bool on_terminal;        /* standard error is a terminal */
    int input_delay_ms;      /* counted from when the program begins to read */
    int64_t memory_bytes;    /* unless 0, a cap on its address space */
    int cpu_seconds;         /* likewise on its time */
} fit_command;

/* The texts last until the test ends. The status is -1 after a signal. */
typedef struct {
    int status;
    const char *output, *errors;
} fit_run;

fit_run run_fit_program(fit_command command);

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RUN_FIT(...) run_fit_program((fit_command){.arguments = ARGUMENTS(__VA_ARGS__)})
#define FIT_TABLE(table, ...) \
    run_fit_program((fit_command){.arguments = ARGUMENTS("-", __VA_ARGS__), .input = table})

#define CHECK_STATUS(run, wanted) \
    CHECK_THAT((run).status == (wanted), "status %d, not %d: %s", (run).status, wanted, (run).errors)

/* Status 2, no output, and a message that contains `part`. */
#define CHECK_REFUSED(run, part) check_refused(run, part, __FILE__, __LINE__)
void check_refused(fit_run run, const char *part, const char *file, int line);

/* The value at a path such as "0/params/a" in the output's array of fits: a string's own text, or else JSON.
 * The test ends if the output is not JSON, and the text is "absent" if the path leads nowhere. */
const char *json_text(fit_run run, const char *path);

/* NaN unless the value is a number. */
double json_number(fit_run run, const char *path);

#define CHECK_JSON(run, path, wanted) \
    CHECK_THAT(strcmp(json_text(run, path), wanted) == 0, "%s is %s, not %s", path, json_text(run, path), \
               wanted)

void write_scratch_file(const char *name, const char *text);

/* NULL if there is no such file. */
const char *read_scratch_file(const char *name);

/* A table with the header x,y of 5*exp(-x/2)+1, free of noise. */
const char *decay_table(void);

/* The least-squares line through these points is y = 1.9*x + 1.15, with a sum of squares of 0.21. */
#define LINE_TABLE "x,y\n0,1\n1,3.4\n2,4.7\n3,6.9\n"
#define LINE_MODEL "y = a*x+b", "--start", "a=1,b=0"

#endif
