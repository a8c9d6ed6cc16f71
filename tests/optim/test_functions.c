/* Each function's value and derivative as the devices and the instruction sets really compute them. */
#include "optim/cpu/solve.h"
#include "optim/reals.h"
#include "random.h"
#include "support/batch.h"

#include <float.h>

/* Arguments stay inside every function's domain for a near 0.5 and x from 0 to 1. */
static const char *const formulas[] = {
    "exp(u) + 2*log(u) + 3*log10(u) + 4*sqrt(u) + 5*expm1(u) + 6*log1p(u) + 7*u^(1+x) + 8/u",
    "sin(u) + 2*cos(u) + 3*tan(u) + 4*asin(u) + 5*acos(u) + 6*atan(u) + 7*atan2(u, 1-2*u)",
    "sinh(u) + 2*cosh(u) + 3*tanh(u) + 4*erf(u) + 5*erfc(2*u)",
    "abs(u-0.41) + 2*min(u, 0.31) + 3*max(u, 0.51) + floor(7.3*x)*u + where(x>=0.52, u, -u)*(x!=2)"};

static batch problem_for(optgpu_type type, const char *formula) {
    batch b = batch_open(test_context(), type, test_format("u = a*(x+0.3); %s", formula), "a", 19, 37);
    uint64_t seed = 12;
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, (const double[]){0.5}, 0.1, (const double[]){0.49}, &seed);
    b.weighted = true;
    return b;
}

/* With sigma 1 and one parameter, the standard error is 1 / |J|. */
static double reference_error(const batch *b, double a) {
    program code;
    REQUIRE_OK(optgpu_program_build(&code, b->model, OPTGPU_F64, FORM_CAREFUL, false));
    double squares = 0, row[2];
    for (int64_t i = 0; i < b->points; i++) {
        reference_row(&code, &a, (const double[]){b->x[i], 0}, row);
        squares += row[0] * row[0];
    }
    optgpu_program_release(&code);
    return 1 / sqrt(squares);
}

static void check_results(const batch *b) {
    for (int64_t index = 0; index < b->fits; index++) {
        const assessment found = batch_assess(b, index);
        CHECK_CLOSE(b->costs[index], found.cost, BY_TYPE(b->type, 1e-12, 2e-4));
        CHECK_CLOSE(b->errors[index], reference_error(b, b->parameters[index]), BY_TYPE(b->type, 1e-12, 2e-5));
        CHECK_NEAR(found.cosine, 0, BY_TYPE(b->type, 1e-9, 3e-3));
    }
}

TEST(every_function_is_right_on_the_device) {
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(formulas); i++) {
            batch b = problem_for(type, formulas[i]);
            REQUIRE_OK(batch_run(&b));
            check_results(&b);
            batch_close(&b);
        }
    }
}

TEST(every_function_is_right_in_every_instruction_set_of_this_cpu) {
    optgpu_context *cpu = open_cpu();
    for (cpu_isa isa = 0; isa <= optgpu_best_isa(); isa++) {
        setenv("OPTGPU_CPU_ISA", optgpu_isa_name(isa), 1);
        CHECK_EQUAL(optgpu_best_isa(), isa);
        for (int i = 0; i < 2 * COUNT_OF(formulas); i++) {
            batch original = problem_for(i % 2 ? OPTGPU_F32 : OPTGPU_F64, formulas[i / 2]);
            batch b = batch_twin(&original, cpu, original.type);
            REQUIRE_OK(batch_run(&b));
            check_results(&b);
            batch_close(&b);
            batch_close(&original);
        }
        unsetenv("OPTGPU_CPU_ISA");
    }
    optgpu_context_destroy(cpu);
}

/* The kernels have an exponential of their own. */
TEST(the_exponential_is_right_over_its_whole_range) {
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, "a*exp(x)", "a", 4001, 1);
        b.shares_x = false;
        b.weighted = true;
        for (int64_t i = 0; i < b.fits; i++) {
            b.x[i] = (double)(i - 2000) * BY_TYPE(type, 0.349, 0.03125);
            b.sigma[i] = exp(b.x[i]);
            b.y[i] = 3 * b.sigma[i];
            b.parameters[i] = 1;
        }
        REQUIRE_OK(batch_run(&b));
        for (int64_t i = 0; i < b.fits; i++)
            CHECK_CLOSE(b.parameters[i], 3.0, BY_TYPE(type, 2e-15, 6e-6));
        batch_close(&b);
    }
}

static void check_exponentials(optgpu_context *cpu, optgpu_type type) {
    static const double edges[] = {0, 1e-300, -1e-30, 1e30, -1e30, HUGE_VAL, -HUGE_VAL, (double)NAN};
    enum { COUNT = 100003 };
    const double reach = BY_TYPE(type, 750, 110), epsilon = BY_TYPE(type, DBL_EPSILON, (double)FLT_EPSILON),
                 least = BY_TYPE(type, DBL_TRUE_MIN, (double)FLT_TRUE_MIN);
    batch b = batch_open(cpu, type, "a*exp(x)", "a", 1, 1);
    void *x = TEST_ARRAY(double, COUNT), *values = TEST_ARRAY(double, COUNT), *one = TEST_ARRAY(double, 1);
    set_real(type, one, 0, 1);
    for (int i = 0; i < COUNT; i++)
        set_real(type, x, i, i < COUNT_OF(edges) ? edges[i] : reach * (2.0 * i / COUNT - 1));
    REQUIRE_OK(optgpu_fit_set_variable(b.fit, "x", x, 0));
    REQUIRE_OK(optgpu_fit_evaluate(b.fit, 1, COUNT, one, values));
    for (int i = 0; i < COUNT; i++) {
        const double argument = real_at(type, x, i), got = real_at(type, values, i);
        const double wanted = type == OPTGPU_F64 ? exp(argument) : (double)(float)exp(argument);
        const bool is_right = isnan(wanted)   ? isnan(got)
                              : isinf(wanted) ? got == wanted
                                              : fabs(got - wanted) <= 3 * epsilon * wanted + least;
        CHECK_THAT(is_right, "exp(%a) is %a, not %a", argument, got, wanted);
    }
    CHECK(real_at(type, values, 0) == 1);
    batch_close(&b);
}

/* So has the CPU, if it fuses multiplications and additions. */
TEST(the_cpus_exponential_is_right_up_to_underflow_and_overflow) {
    optgpu_context *cpu = open_cpu();
    for (cpu_isa isa = 0; isa <= optgpu_best_isa(); isa++) {
        setenv("OPTGPU_CPU_ISA", optgpu_isa_name(isa), 1);
        check_exponentials(cpu, OPTGPU_F64);
        check_exponentials(cpu, OPTGPU_F32);
        unsetenv("OPTGPU_CPU_ISA");
    }
    optgpu_context_destroy(cpu);
}
