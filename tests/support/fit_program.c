#include "support/fit_program.h"

#include <fcntl.h>
#include <jansson.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_TEXT = 1 << 20, MOST_ARGUMENTS = 32, PIPE_BYTES = 1 << 16 };

static const char *read_and_close(int file) {
    char *text = test_memory(LONGEST_TEXT + 1);
    lseek(file, 0, SEEK_SET);
    size_t length = 0;
    for (ssize_t more; (more = read(file, text + length, LONGEST_TEXT - length)) > 0;)
        length += (size_t)more;
    close(file);
    return text;
}

static int open_in_scratch(const char *name, int flags) {
    return open(test_format("%s/%s", scratch_folder(), name), flags | O_CLOEXEC, 0600);
}

void write_scratch_file(const char *name, const char *text) {
    const int file = open_in_scratch(name, O_WRONLY | O_CREAT | O_TRUNC);
    REQUIRE(dprintf(file, "%s", text) >= 0 && close(file) == 0);
}

const char *read_scratch_file(const char *name) {
    const int file = open_in_scratch(name, O_RDONLY);
    return file < 0 ? NULL : read_and_close(file);
}

static pid_t start(const fit_command *command, int input, int output, int errors) {
    const char *arguments[MOST_ARGUMENTS + 2] = {test_format("%s/optgpu-fit", build_folder())};
    for (int i = 0; i < MOST_ARGUMENTS && command->arguments[i]; i++)
        arguments[i + 1] = command->arguments[i];
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child > 0)
        return child;
    setenv("OPTGPU_DEVICE", "cpu", 1);
    setenv("G_SLICE", "always-malloc", 1); /* or GLib's own allocator hides leaks */
    if (command->variable)
        putenv((char *)command->variable);
    if (command->memory_bytes > 0)
        setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)command->memory_bytes, (rlim_t)command->memory_bytes});
    if (command->cpu_seconds > 0)
        setrlimit(RLIMIT_CPU, &(struct rlimit){(rlim_t)command->cpu_seconds, (rlim_t)command->cpu_seconds});
    dup2(input, STDIN_FILENO);
    dup2(command->output_path ? open(command->output_path, O_WRONLY) : output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    if (chdir(scratch_folder()) == 0)
        execv(arguments[0], (char **)arguments);
    _exit(127);
}

static void wait_until_drained(int pipe_end) {
    int waiting = 0;
    for (int tries = 0; tries < 10000 && ioctl(pipe_end, FIONREAD, &waiting) == 0 && waiting > 0; tries++)
        usleep(1000);
}

fit_run run_fit_program(fit_command command) {
    const char *text = command.input ? command.input : "";
    int input[2] = {-1, -1};
    REQUIRE(strlen(text) < PIPE_BYTES && pipe2(input, O_CLOEXEC) == 0 && dprintf(input[1], "%s", text) >= 0);
    const int output = open_in_scratch("output", O_RDWR | O_CREAT | O_TRUNC);
    int errors = -1, errors_of_child = -1;
    if (command.on_terminal)
        REQUIRE(openpty(&errors, &errors_of_child, NULL, NULL, NULL) == 0);
    else
        errors = errors_of_child = open_in_scratch("errors", O_RDWR | O_CREAT | O_TRUNC);
    REQUIRE(output >= 0 && errors >= 0);

    const pid_t child = start(&command, input[0], output, errors_of_child);
    if (command.input_delay_ms > 0) {
        wait_until_drained(input[0]);
        usleep(1000 * (useconds_t)command.input_delay_ms);
    }
    close(input[0]);
    close(input[1]);
    int status = 0;
    waitpid(child, &status, 0);
    if (command.on_terminal)
        close(errors_of_child);
    const fit_run run = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_and_close(output),
                         read_and_close(errors)};
    /* A sanitizer's exit status can pass for "not converged". */
    if (strstr(run.errors, "Sanitizer") || strstr(run.errors, "runtime error") || strstr(run.errors, "GLib"))
        CHECK_THAT(false, "%s", run.errors);
    return run;
}

void check_refused(fit_run run, const char *part, const char *file, int line) {
    record(run.status == 2 && !*run.output && strstr(run.errors, part), file, line,
           "wanted a refusal with \"%s\", but the status is %d: %s%s", part, run.status, run.errors,
           run.output);
}

const char *json_text(fit_run run, const char *path) {
    json_t *root = json_loads(run.output, JSON_REJECT_DUPLICATES, NULL);
    if (!CHECK_THAT(root != NULL, "this is not JSON: %s%s", run.output, run.errors))
        abandon_test();
    json_t *value = json_object_get(root, "fits");
    char *rest = test_format("%s", path);
    for (const char *key; (key = strsep(&rest, "/"));)
        value =
            json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10)) : json_object_get(value, key);
    char *dumped = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT) : NULL;
    const char *text = test_format("%s", json_is_string(value) ? json_string_value(value)
                                         : dumped              ? dumped
                                                               : "absent");
    free(dumped);
    json_decref(root);
    return text;
}

double json_number(fit_run run, const char *path) {
    char *end = NULL;
    const double value = strtod(json_text(run, path), &end);
    return *end ? (double)NAN : value;
}

const char *decay_table(void) {
    const char *table = "x,y\n";
    for (int x = 0; x < 12; x++)
        table = test_format("%s%d,%.17g\n", table, x, 5 * exp(-0.5 * x) + 1);
    return table;
}
