/* Turns SPIR-V into a program for Debian's PoCL. */
#include "driver.h"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

__asm__(".pushsection .rodata\n"
        "subgroups_source: .incbin \"tests/level-zero/driver/subgroups.cl\"\n"
        ".byte 0\n"
        ".popsection");
extern const char subgroups_source[] __attribute__((visibility("hidden")));

static FILE *file_holding(const void *bytes, size_t size) {
    FILE *file = tmpfile();
    if (!file || pwrite(fileno(file), bytes, size, 0) < 0)
        abort();
    return file;
}

/* Closes the program's standard input, and returns its output, or NULL if it fails. */
static FILE *filter(char *const *arguments, FILE *input) {
    FILE *output = file_holding("", 0);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], &files, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&files);
    fclose(input);
    if (status == 0)
        return output;
    fclose(output);
    return NULL;
}

/* PoCL's package depends on this clang. */
static FILE *link_subgroups(FILE *module) {
    char size[32], path[32];
    snprintf(size, sizeof size, "-DSUBGROUP_SIZE=%u", emulated_subgroup_size());
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(module));
    FILE *linked = filter((char *[]){"clang-15",
                                     "--target=spir64",
                                     "-cl-std=CL1.2",
                                     "-w",
                                     "-O1",
                                     size,
                                     "-Xclang",
                                     "-no-opaque-pointers",
                                     "-Xclang",
                                     "-mlink-bitcode-file",
                                     "-Xclang",
                                     path,
                                     "-emit-llvm",
                                     "-c",
                                     "-x",
                                     "cl",
                                     "-",
                                     "-o",
                                     "-",
                                     NULL},
                          file_holding(subgroups_source, strlen(subgroups_source)));
    fclose(module);
    return linked;
}

cl_program program_from_bitcode(const ze_module_desc_t *request) {
    FILE *bitcode =
        filter((char *[]){"llvm-spirv-15", "-r", "--spirv-target-env=CL1.2", "/dev/stdin", "-o", "-", NULL},
               file_holding(request->pInputModule, request->inputSize));
    if (bitcode && emulated_subgroup_size())
        bitcode = link_subgroups(bitcode);
    struct stat written;
    if (!bitcode || fstat(fileno(bitcode), &written) != 0)
        return NULL;
    const size_t size = (size_t)written.st_size;
    unsigned char *bytes = allocate_or_abort(size);
    cl_program program = NULL;
    if (pread(fileno(bitcode), bytes, size, 0) == written.st_size)
        program = clCreateProgramWithBinary(runtime.context, 1, &runtime.device, &size,
                                            (const unsigned char **)&bytes, NULL, NULL);
    free(bytes);
    fclose(bitcode);
    return program;
}
