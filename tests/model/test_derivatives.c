#include "random.h"
#include "support/harness.h"
#include "support/reference.h"

static program build(const optgpu_model *model, derivative_form form, bool weighted) {
    program code;
    REQUIRE_OK(optgpu_program_build(&code, model, OPTGPU_F64, form, weighted));
    return code;
}

static double central_difference(const optgpu_model *model, const double *p, double x, int j, double step) {
    double up[3] = {p[0], p[1], p[2]}, down[3] = {p[0], p[1], p[2]};
    up[j] += step;
    down[j] -= step;
    return (reference_value(model, up, &x) - reference_value(model, down, &x)) / (2 * step);
}

/* Returns false where differences cannot judge: near a kink or pole, or outside the model's domain. */
static bool compare_with_differences(const char *formula, const optgpu_model *model, const program *code,
                                     const program *careful, uint64_t *seed, int *unanswered) {
    double p[3], row[4], slopes[3];
    for (int j = 0; j < 3; j++)
        p[j] = random_between(seed, -0.5, 1.5);
    const double x = random_between(seed, -0.5, 1.5), observed = 0.25, weight = 3;
    const double value = reference_value(model, p, &x);
    for (int j = 0; j < 3; j++) {
        slopes[j] = central_difference(model, p, x, j, 1e-6);
        if (!(fabs(value) < 100 &&
              fabs(slopes[j] - central_difference(model, p, x, j, 3e-5)) <= 1e-7 * (1 + fabs(slopes[j]))))
            return false;
    }
    const double inputs[] = {x, observed, weight};
    reference_row(code, p, inputs, row);
    /* As in a fit, the careful form answers where the quick one is not finite. */
    const bool answered = isfinite(row[0] + row[1] + row[2] + row[3]);
    if (!answered)
        reference_row(careful, p, inputs, row);
    /* The chain rule has no answer for the likes of acos(a/a). The caller checks that this is rare. */
    if (!isfinite(row[0] + row[1] + row[2])) {
        ++*unanswered;
        return false;
    }
    CHECK_THAT(fabs(row[3] - weight * (value - observed)) <= 1e-7 * (1 + fabs(value)), "the residual of %s",
               formula);
    for (int j = 0; j < 3; j++)
        CHECK_THAT(fabs(row[j] / weight - slopes[j]) <= 2e-6 * (1 + fabs(slopes[j])),
                   "d/d%c of %s is %g, not %g", "abc"[j], formula, row[j] / weight, slopes[j]);
    return answered;
}

static void count_differentiated_operations(const optgpu_model *model, int *uses) {
    for (node_id id = 0; id < model->expression.count; id++)
        uses[model->expression.nodes[id].op] += model->expression.nodes[id].uses_parameters;
}

TEST(derivatives_of_random_formulas_match_finite_differences) {
    uint64_t seed = 2;
    int uses[OP_COUNT] = {0}, unanswered = 0;
    for (int trial = 0; trial < 4000; trial++) {
        const char *formula = test_format("%s + (a+b+c)*x", random_formula(&seed, 1 + trial % 4));
        optgpu_model *model = parse_or_abandon(formula, "a,b,c");
        program quick = build(model, FORM_QUICK, true), careful = build(model, FORM_CAREFUL, true);
        for (int point = 0; point < 6; point++)
            if (compare_with_differences(formula, model, point % 2 ? &quick : &careful, &careful, &seed,
                                         &unanswered))
                count_differentiated_operations(model, uses);
        optgpu_program_release(&quick);
        optgpu_program_release(&careful);
        optgpu_model_destroy(model);
    }
    CHECK_THAT(unanswered < 50, "%d of 24000 points had no derivative", unanswered);
    for (opcode op = OP_ADD; op < OP_COUNT; op++) {
        const bool internal = op == OP_CHAIN || op == OP_QUICK_EXP || op == OP_QUICK_RECIPROCAL;
        CHECK_THAT(internal || uses[op] >= 20, "%s was compared only %d times",
                   optgpu_opcode_info(op)->identifier, uses[op]);
    }
}

TEST(zero_times_infinity_is_zero_in_the_chain_rule) {
    const struct {
        const char *formula;
        double x;
    } cases[] = {{"a*x^b", 0},
                 {"a*exp(-(x/a)^(b/4))-a", 0},
                 {"a/(1+exp(b*x))", 1000},
                 {"sqrt((x-a)^2+(x-b)^2)", 2},
                 {"where(x>0, a*sqrt(b*x), 0)", -1},
                 {"atan2(a/x, b)", 0},
                 {"exp(-(log(x)-a)^2/b)", 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        optgpu_model *model = parse_or_abandon(cases[i].formula, "a,b");
        for (derivative_form form = FORM_QUICK; form <= FORM_CAREFUL; form++) {
            program code = build(model, form, false);
            double row[3];
            reference_row(&code, (const double[]){2, 2}, (const double[]){cases[i].x, 0}, row);
            CHECK_THAT(row[0] == 0 && row[1] == 0, "%s gives %g and %g", cases[i].formula, row[0], row[1]);
            optgpu_program_release(&code);
        }
        optgpu_model_destroy(model);
    }
}

static int count_per_point(const program *code, opcode op) {
    int count = 0;
    for (int at = code->hoisted_count; at < code->count; at++)
        count += code->code[at].op == op;
    return count;
}

TEST(subexpressions_are_shared_and_parameter_terms_hoisted) {
    optgpu_model *model = parse_or_abandon("sqrt(a)*exp(-x/cos(b)) + log(c)*exp(-x/cos(b))", "a,b,c");
    program code = build(model, FORM_QUICK, false);
    CHECK_EQUAL(count_per_point(&code, OP_QUICK_EXP), 1);
    const opcode hoisted[] = {OP_SQRT, OP_LOG, OP_COS, OP_SIN, OP_DIVIDE, OP_QUICK_RECIPROCAL, OP_EXP};
    for (int i = 0; i < COUNT_OF(hoisted); i++)
        CHECK_EQUAL(count_per_point(&code, hoisted[i]), 0);
    optgpu_program_release(&code);
    optgpu_model_destroy(model);
}

TEST(a_division_before_a_jump_stays_exact) {
    optgpu_model *model = parse_or_abandon("a*floor(x/49)", "a");
    program code = build(model, FORM_QUICK, false);
    double row[2];
    reference_row(&code, (const double[]){1}, (const double[]){49, 0}, row);
    CHECK_EQUAL(row[1], 1);
    optgpu_program_release(&code);
    optgpu_model_destroy(model);
}

TEST(a_division_before_the_steep_end_of_a_function_stays_exact) {
    const char *const formulas[] = {
        "(1-x/a)^0.125",           "(-log(x/a))^0.125", "sqrt(abs(-x/a+1))",
        "max(1-(x/a)^2, 0)^(1/a)", "acos(x/a)",         "cos(asin(x/a)) - cos(pi/2)",
        "exp(log1p(-x/a)/8)",      "exp(log(1-x/a)/8)", "10^(log10(1-x/a)/8)"};
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        optgpu_model *model = parse_or_abandon(formulas[i], "a");
        program code = build(model, FORM_QUICK, false);
        double row[2];
        reference_row(&code, (const double[]){49}, (const double[]){49, 0}, row);
        CHECK_THAT(row[1] == 0, "%s gives %g", formulas[i], row[1]);
        optgpu_program_release(&code);
        optgpu_model_destroy(model);
    }
}

TEST(the_slope_of_an_angle_survives_sides_that_cannot_be_squared) {
    optgpu_model *model = parse_or_abandon("atan2(a*x, b*x)", "a,b");
    program code = build(model, FORM_CAREFUL, false);
    const double sides[] = {1e-200, 1, 1e200};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        double row[3];
        reference_row(&code, (const double[]){3, -4}, (const double[]){sides[i], 0}, row);
        CHECK_CLOSE(row[0], -4.0 / 25, 1e-15);
        CHECK_CLOSE(row[1], -3.0 / 25, 1e-15);
    }
    optgpu_program_release(&code);
    optgpu_model_destroy(model);
}

TEST(intermediates_do_not_multiply_the_work) {
    const char *formula = "u0 = a*x;";
    for (int i = 1; i <= 100; i++)
        formula = test_format("%s u%d = sin(u%d)*cos(u%d);", formula, i, i - 1, i - 1);
    optgpu_model *model = parse_or_abandon(test_format("%s u100", formula), "a");
    program code = build(model, FORM_QUICK, false);
    CHECK(code.count < 1500);
    optgpu_program_release(&code);
    optgpu_model_destroy(model);
}

TEST(no_text_of_a_formula_reaches_the_kernel) {
    optgpu_model *model = parse_or_abandon("__syncthreads = asm*1.250; __syncthreads*threadIdx", "asm");
    program code = build(model, FORM_CAREFUL, true);
    enum { CAPACITY = 4096 };
    char *text = test_memory(CAPACITY + 1);
    FILE *out = fmemopen(text, CAPACITY, "w");
    REQUIRE(out);
    optgpu_program_emit(&code, "model", out);
    fclose(out);
    CHECK_CONTAINS(text, "REAL(0x14000000000000p-52)");
    CHECK(!strstr(text, "sync") && !strstr(text, "asm") && !strstr(text, "threadIdx") && !strstr(text, "1.25"));
    optgpu_program_release(&code);
    optgpu_model_destroy(model);
}
