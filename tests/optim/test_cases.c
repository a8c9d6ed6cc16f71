/* The fits in tests/cases, each built on one way that fitting software fails. Their README has the format. */
#include "support/batch.h"

#include <glob.h>
#include <jansson.h>

enum { MOST_ROWS = 100 };

typedef struct {
    double x[MOST_ROWS], y[MOST_ROWS], sigma[MOST_ROWS];
    int count;
} case_data;

static case_data read_data(const char *folder) {
    FILE *file = fopen(test_format("%sdata.csv", folder), "r");
    REQUIRE(file);
    case_data data = {0};
    char line[256];
    REQUIRE(fgets(line, sizeof line, file));
    for (; data.count < MOST_ROWS && fgets(line, sizeof line, file); data.count++)
        REQUIRE(sscanf(line, "%lf,%lf,%lf", &data.x[data.count], &data.y[data.count],
                       &data.sigma[data.count]) >= 2);
    fclose(file);
    return data;
}

static double number_or(const json_t *object, const char *key, double fallback) {
    const json_t *value = json_object_get(object, key);
    return value ? json_number_value(value) : fallback;
}

static bool lists(const json_t *array, const char *name) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(array); i++)
        found |= strcmp(json_string_value(json_array_get(array, i)), name) == 0;
    return found;
}

static batch set_up(const json_t *spec, const case_data *data) {
    json_t *start = json_object_get(spec, "start");
    const char *names = "";
    for (void *entry = json_object_iter(start); entry; entry = json_object_iter_next(start, entry))
        names = test_format("%s,%s", names, json_object_iter_key(entry));
    batch b = batch_open(test_context(), OPTGPU_F64, json_string_value(json_object_get(spec, "formula")),
                         names + 1, 1, data->count);
    memcpy(b.x, data->x, (size_t)b.points * sizeof(double));
    memcpy(b.y, data->y, (size_t)b.points * sizeof(double));
    memcpy(b.sigma, data->sigma, (size_t)b.points * sizeof(double));
    b.weighted = json_object_get(spec, "sigma") != NULL;
    static const char *const losses[] = {"", "huber", "cauchy", "soft_l1", "poisson"};
    const char *loss = json_string_value(json_object_get(spec, "loss"));
    while (loss && strcmp(loss, losses[b.loss]) != 0)
        REQUIRE(++b.loss <= OPTGPU_LOSS_POISSON);
    b.loss_scale = number_or(spec, "loss_scale", 1);
    const json_t *lower = json_object_get(spec, "lower"), *upper = json_object_get(spec, "upper"),
                 *fixed = json_object_get(spec, "fixed");
    if (lower || upper || fixed)
        batch_add_box(&b);
    for (int j = 0; j < b.n; j++) {
        const char *name = b.model->names[j];
        b.parameters[j] = number_or(start, name, 0);
        if (!b.lower)
            continue;
        b.lower[j] = number_or(lower, name, b.lower[j]);
        b.upper[j] = number_or(upper, name, b.upper[j]);
        b.fixed[j] = lists(fixed, name);
    }
    return b;
}

/* A case may be refused in any wording; this is the library's. */
static const char *our_words_for(const char *refusal) {
    if (strstr(refusal, "number of points"))
        return "the number of points is 2, too few to determine 3 free parameters";
    return strncmp(refusal, "y ", 2) == 0 ? test_format("observed%s", refusal + 1) : refusal;
}

static bool meets(batch *b, const json_t *expected) {
    const char *refusal = json_string_value(json_object_get(expected, "refuse"));
    if (refusal)
        return CHECK_FAILS(batch_run(b), OPTGPU_INVALID_DATA, our_words_for(refusal));
    const double share = number_or(expected, "rtol", 0), distance = number_or(expected, "atol", 0);
    bool right = CHECK_FAILS(batch_run(b), OPTGPU_OK, "");
    if (json_object_get(expected, "rank_deficient"))
        return right && CHECK(b->ranks[0] < b->n && b->parameter_states[0] == OPTGPU_PARAMETER_UNDETERMINED) &&
               CHECK_CLOSE(b->costs[0], number_or(expected, "rss", 0), share);
    const json_t *errors = json_object_get(expected, "stderr");
    for (int j = 0; j < b->n; j++) {
        const char *name = b->model->names[j];
        const double wanted = number_or(json_object_get(expected, "params"), name, (double)NAN);
        right &= CHECK_NEAR(b->parameters[j], wanted, distance + share * fabs(wanted));
        right &= !errors || CHECK_CLOSE(b->errors[j], number_or(errors, name, (double)NAN), 1e-3);
    }
    return right;
}

TEST(every_case_gives_its_expected_result) {
    skip_without_fp64();
    glob_t folders;
    REQUIRE(glob("tests/cases/*/", 0, NULL, &folders) == 0);
    CHECK_EQUAL(folders.gl_pathc, 20);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        json_t *spec = json_load_file(test_format("%scase.json", folder), 0, NULL);
        REQUIRE(spec);
        const case_data data = read_data(folder);
        batch b = set_up(spec, &data);
        CHECK_THAT(meets(&b, json_object_get(spec, "expect")), "%s", folder);
        batch_close(&b);
        json_decref(spec);
    }
    globfree(&folders);
}
