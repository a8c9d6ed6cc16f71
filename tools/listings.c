#include "listings.h"

#include "library.h"
#include "message.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void print_help(void) {
    puts("Usage: optgpu-fit FILE FORMULA --start NAME=VALUE,... [OPTION]...\n"
         "Fits a formula to the columns of a table. The FILE - is standard input.\n"
         "\n"
         "    optgpu-fit data.csv 'y = a*exp(-b*x)+c' --start a=1,b=0.5,c=0\n"
         "\n"
         "The names in --start are the parameters, and the formula's other names are\n"
         "columns. Write \"time (s)\" for a column with spaces or symbols. The left side\n"
         "may be an expression of columns, and definitions may come first:\n"
         "'u = (x-m)/s; log(y) = a - u^2/2'.\n"
         "\n"
         "Parameters\n"
         "  --start a=1,b=2     the parameters and their start values\n"
         "  --lower a=0,b=0     inclusive lower bounds\n"
         "  --upper a=9         inclusive upper bounds\n"
         "  --fix b,c           hold these at their start values\n"
         "Data\n"
         "  --sigma COLUMN      absolute standard deviations of the left side\n"
         "  --group COLUMN      one fit for each value of this column\n"
         "  --skip-missing      leave out rows with an empty cell, NA or NaN\n"
         "  --columns x,y       name the columns, for a file without a usable header\n"
         "  --decimal MARK      point or comma; the other one then separates thousands\n"
         "Solver\n"
         "  --loss NAME         squares (default), huber, cauchy, soft_l1 or poisson\n"
         "  --loss-scale S      the residual from which a robust loss distrusts a point\n"
         "  --method NAME       lm (Levenberg-Marquardt, default) or gn (Gauss-Newton)\n"
         "  --max-iterations N  the most steps to try (default 1000)\n"
         "  --precision TYPE    f64 (default) or f32\n"
         "  --device D          cpu, cuda:N, level-zero:N or auto (default: OPTGPU_DEVICE\n"
         "                      from the environment, else auto)\n"
         "Output\n"
         "  --json              print JSON in place of the report\n"
         "  --plot FILE         draw data, curve and residuals as .png, .svg or .pdf\n"
         "  --list-devices      list what --device can name, and matrix units\n"
         "  --list-models       list the ready models, as in 'y = gaussian'\n"
         "  --help, --version\n"
         "\n"
         "Exit status: 0 converged, 1 not converged, 2 bad input or unwritten output.");
}

void print_version(void) { printf("optgpu-fit %s\n", OPTGPU_VERSION); }

void print_models(void) {
    const char *name = NULL;
    for (int64_t i = 0; (name = optgpu_catalogue_name(i)); i++)
        printf("%s (%s)\n    %s\n", name, optgpu_catalogue_parameters(name), optgpu_catalogue_formula(name));
}

static const char *const type_names[] = {[OPTGPU_F64] = "f64",   [OPTGPU_F32] = "f32",   [OPTGPU_F16] = "f16",
                                         [OPTGPU_BF16] = "bf16", [OPTGPU_TF32] = "tf32", [OPTGPU_I8] = "i8"};

static bool print_matrix_units(const char *id) {
    int listed = 0;
    printf("    matrix units (m x n x k):");
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_I8; type++) {
        int64_t m = 0, n = 0, k = 0;
        TRY(succeeded(optgpu_device_get_matrix_tile(id, type, &m, &n, &k)));
        if (k > 0)
            printf("%s %s %" PRId64 "x%" PRId64 "x%" PRId64, listed++ ? "," : "", type_names[type], m, n, k);
    }
    puts(listed ? "" : " none");
    return true;
}

/* The example is large and odd, so its hints tell how the device likes its sizes and what it lacks. */
static bool print_advice(const char *id) {
    const int side = 4095;
    optgpu_type type = OPTGPU_F32;
    char hints[OPTGPU_HINTS_TEXT_BYTES], *rest = NULL;
    TRY(succeeded(optgpu_device_recommend_precision(id, &type)) &&
        succeeded(optgpu_gemm_hints_text(id, type, side, side, side, 1, hints, sizeof hints)));
    printf("    recommended for matrix products: %s\n", type_names[type]);
    for (char *line = strtok_r(hints, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        printf("    at m = n = k = %d: %s\n", side, line);
    return true;
}

bool print_devices(void) {
    int64_t count = 0;
    TRY(succeeded(optgpu_device_count(&count)));
    for (int64_t index = 0; index < count; index++) {
        char id[OPTGPU_DEVICE_TEXT_BYTES], name[OPTGPU_DEVICE_TEXT_BYTES];
        int64_t bytes = 0, has_fp64 = 0;
        TRY(succeeded(optgpu_device_id(index, id, sizeof id)) &&
            succeeded(optgpu_device_get_text(id, OPTGPU_DEVICE_NAME, name, sizeof name)) &&
            succeeded(optgpu_device_get_int(id, OPTGPU_DEVICE_MEMORY_BYTES, &bytes)) &&
            succeeded(optgpu_device_get_int(id, OPTGPU_DEVICE_HAS_FP64, &has_fp64)));
        printf("%-13s %s, %" PRId64 " MiB, %s\n", id, name, bytes >> 20, has_fp64 ? "f64 and f32" : "f32 only");
        TRY(print_matrix_units(id) && print_advice(id));
    }
    return true;
}
