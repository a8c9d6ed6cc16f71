#include "support/batch.h"

static double value_of(const char *name, const double *parameters, double x, double y) {
    optgpu_model *model = NULL;
    REQUIRE_OK(optgpu_model_from_catalogue(&model, name));
    for (int k = 0; k < optgpu_model_variable_count(model); k++)
        CHECK(strcmp(optgpu_model_variable_name(model, k), k == 0 ? "x" : "y") == 0);
    const double value = reference_value(model, parameters, VALUES(x, y));
    optgpu_model_destroy(model);
    return value;
}

TEST(each_ready_formula_has_its_defining_values) {
    const double root = sqrt(0.5), at_sigma = 8 * exp(-0.5) + 1;
    const struct {
        const char *name;
        double parameters[7], x, y, value;
    } facts[] = {{"exponential", {8, 0.5, 1}, 1, 0, at_sigma},
                 {"gaussian", {8, 2, 3, 1}, 5, 0, at_sigma},
                 {"gaussian_2d", {8, 1, 2, 5, 1}, 4, 6, at_sigma},
                 {"gaussian_2d_elliptic", {8, 1, 2, 3, 4, 1}, 1, 6, at_sigma},
                 {"gaussian_2d_elliptic", {8, 1, 2, 3, 4, 1}, 4, 2, at_sigma},
                 {"gaussian_2d_rotated", {8, 1, 2, 3, 4, 1, M_PI / 4}, 1 + 3 * root, 2 + 3 * root, at_sigma},
                 {"gaussian_2d_rotated", {8, 1, 2, 3, 4, 1, M_PI / 4}, 1 - 4 * root, 2 + 4 * root, at_sigma},
                 {"lorentzian", {8, 2, 3, 1}, 5, 0, 5},
                 {"cauchy_2d", {8, 1, 2, 3, 4, 1}, 4, 6, 3},
                 {"pseudo_voigt", {8, 2, 3, 0.3, 1}, 5, 0, 5},
                 {"pseudo_voigt", {8, 2, 3, 0.25, 1}, 8, 0, 8 * (0.25 / 5 + 0.75 / 16) + 1},
                 {"logistic", {8, 2, 0.5, 1}, 2 + 2 * log(3), 0, 7}};
    for (int i = 0; i < COUNT_OF(facts); i++)
        CHECK_CLOSE(value_of(facts[i].name, facts[i].parameters, facts[i].x, facts[i].y), facts[i].value,
                    1e-14);
    double digits = 0;
    for (int degree = 0; degree <= 9; degree++) {
        digits += degree * pow(10, degree);
        CHECK_EQUAL(value_of(test_format("polynomial%d", degree), VALUES(0, 1, 2, 3, 4, 5, 6, 7, 8, 9), 10, 0),
                    digits);
    }
}

TEST(the_catalogue_lists_itself) {
    int64_t count = 0;
    for (const char *name; (name = optgpu_catalogue_name(count)); count++)
        optgpu_model_destroy(
            parse_or_abandon(optgpu_catalogue_formula(name), optgpu_catalogue_parameters(name)));
    CHECK_EQUAL(count, 19);
    optgpu_model *model = NULL;
    CHECK(!optgpu_catalogue_name(-1) && !optgpu_catalogue_formula("gauss") &&
          !optgpu_catalogue_parameters(NULL));
    CHECK_FAILS(optgpu_model_from_catalogue(&model, "gauss"), OPTGPU_INVALID_ARGUMENT, "no model 'gauss'");
}
