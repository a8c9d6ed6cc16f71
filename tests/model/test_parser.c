#include "random.h"
#include "support/harness.h"
#include "support/reference.h"

static double value_at(const char *formula, double a, double x) {
    optgpu_model *model = parse_or_abandon(formula, "a");
    const double value = reference_value(model, &a, &x);
    optgpu_model_destroy(model);
    return value;
}

TEST(operators_bind_as_in_mathematics) {
    const struct {
        const char *formula;
        double value;
    } cases[] = {{"-a^2", -4},
                 {"a^3^2", 512},
                 {"a**3**2", 512},
                 {"a^-1", 0.5},
                 {"a^-x^2", 1.0 / 512},
                 {"1/2*a", 1},
                 {"x/a/2", 0.75},
                 {"x-a-1", 0},
                 {"-a*-x", 6},
                 {"+a--x", 5},
                 {"(-a)^3", -8},
                 {"a*pi", 2 * M_PI},
                 {"a+1<x", 0},
                 {"a+1<=x", 1},
                 {"x>a", 1},
                 {"a>=x", 0},
                 {"a==2", 1},
                 {"a!=2", 0},
                 {"(a<x)*(x<4)", 1},
                 {"where(a>x,1,-1)", -1},
                 {"a*.5e1", 10},
                 {"a*5.E-1", 1},
                 {"a*1.5d2", 300},
                 {" a\t*\r\nx ; ", 6},
                 {"a^0.5", M_SQRT2},
                 {"a^-0.5", M_SQRT1_2},
                 {"a^17", 131072},
                 {"a^-13", 1.0 / 8192},
                 {"u=a+x; v=u*u; v-u", 20}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_THAT(fabs(value_at(cases[i].formula, 2, 3) - cases[i].value) <= 1e-15 * fabs(cases[i].value),
                   "%s", cases[i].formula);
}

TEST(functions_are_those_of_the_c_library) {
    const struct {
        const char *name;
        double (*function)(double);
    } unary[] = {{"exp", exp},   {"log", log},     {"log10", log10}, {"sqrt", sqrt},  {"sin", sin},
                 {"cos", cos},   {"tan", tan},     {"atan", atan},   {"tanh", tanh},  {"erf", erf},
                 {"erfc", erfc}, {"abs", fabs},    {"sinh", sinh},   {"cosh", cosh},  {"asin", asin},
                 {"acos", acos}, {"expm1", expm1}, {"log1p", log1p}, {"floor", floor}};
    for (int i = 0; i < COUNT_OF(unary); i++)
        CHECK_EQUAL(value_at(test_format("%s(a)", unary[i].name), 0.3, 0), unary[i].function(0.3));
    CHECK_EQUAL(value_at("atan2(a, x)", 1, -2), atan2(1, -2));
    CHECK_EQUAL(value_at("pow(a, x)", 2, 0.3), pow(2, 0.3));
    CHECK_EQUAL(value_at("min(a, x)", 1, -2), -2);
    CHECK_EQUAL(value_at("max(a, x)", 1, -2), 1);
}

TEST(an_undefined_value_is_not_hidden) {
    const char *const formulas[] = {"min(log(a), x)", "min(x, log(a))", "max(log(a), x)", "max(x, log(a))",
                                    "0*log(a)",       "log(a)-log(a)",  "a+0/0"};
    for (int i = 0; i < COUNT_OF(formulas); i++)
        CHECK_THAT(isnan(value_at(formulas[i], -1, 1)), "%s", formulas[i]);
}

TEST(a_mistake_is_named_with_its_column) {
    const struct {
        const char *formula;
        int column;
        const char *words;
    } cases[] = {{"", 1, "the text ends"},
                 {"a*", 3, "the text ends"},
                 {"a*(x+1", 7, "'(' in column 3"},
                 {"a*x)", 4, "found ')'"},
                 {"a*2x", 4, "expected an operator"},
                 {"a*0,5", 4, "found ','"},
                 {"a*ln(x)", 3, "no function 'ln'"},
                 {"a(x+1)", 1, "needs its '*'"},
                 {"a*exp", 3, "needs its arguments"},
                 {"a*exp()", 7, "found ')'"},
                 {"a*min(x)", 3, "takes 2 arguments, not 1"},
                 {"a*exp(x,1,2,3,4)", 3, "takes 1 argument, not 5"},
                 {"a*1e999", 3, "outside the range"},
                 {"a*1e-999", 3, "outside the range"},
                 {"a\xe2\x88\x92x", 2, "not printable ASCII"},
                 {"a*x\"); %n", 4, "found '\"'"},
                 {"0<a<x", 4, "do not chain"},
                 {"y = a*x", 1, "leave out 'y ='"},
                 {"a = 2; a*x", 1, "already a parameter"},
                 {"u = a; u = x; u", 8, "already defined"},
                 {"u = u+a; u", 1, "already used as a data variable"},
                 {"pi = 3; a", 1, "already a constant"},
                 {"u = a x; u", 7, "or ';'"},
                 {"a*t[x", 6, "the ']' for the '[' in column 4"},
                 {"a*t[]", 5, "found ']'"},
                 {"a[x]", 1, "already a parameter"},
                 {"a*x+x[0]", 5, "already used as a data variable"},
                 {"a*t[t]", 5, "needs an index"},
                 {"t = t[0]; a", 1, "already a table"},
                 {"a; x", 4, "nothing after"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        optgpu_model *model = NULL;
        CHECK_FAILS(optgpu_model_parse(&model, cases[i].formula, "a"), OPTGPU_INVALID_FORMULA, cases[i].words);
        CHECK_CONTAINS(optgpu_last_error(), test_format("formula, column %d:", cases[i].column));
        CHECK_EQUAL(optgpu_last_error_index(), cases[i].column - 1);
        CHECK(model == NULL);
    }
}

TEST(a_bad_list_of_parameters_is_refused) {
    const char *const cases[][3] = {{"a*x", ",", "parameter's name"},
                                    {"a*x", "a,", "parameters, column 3"},
                                    {"a*b", "a b", "',' between"},
                                    {"a*x", "a,a", "'a' is already a parameter"},
                                    {"a*x", "a,exp", "'exp' is already a function"},
                                    {"a*pi", "a,pi", "'pi' is already a constant"},
                                    {"a*x", "a,rate", "never uses the parameter 'rate'"},
                                    {"u = b*x; a*x", "a,b", "never uses the parameter 'b'"}};
    optgpu_model *model = NULL;
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(optgpu_model_parse(&model, cases[i][0], cases[i][1]), OPTGPU_INVALID_FORMULA, cases[i][2]);
    CHECK_FAILS(optgpu_model_parse(&model, NULL, "a"), OPTGPU_INVALID_ARGUMENT, "formula is NULL");
    CHECK_FAILS(optgpu_model_parse(&model, "a", NULL), OPTGPU_INVALID_ARGUMENT, "parameters is NULL");
}

TEST(names_keep_their_order) {
    optgpu_model *model = parse_or_abandon("u = t_2*b; A*u + a*T", " a , A,b ");
    CHECK_EQUAL(optgpu_model_parameter_count(model), 3);
    REQUIRE(optgpu_model_variable_count(model) == 2);
    CHECK(strcmp(optgpu_model_parameter_name(model, 1), "A") == 0);
    CHECK(strcmp(optgpu_model_variable_name(model, 0), "t_2") == 0);
    CHECK(strcmp(optgpu_model_variable_name(model, 1), "T") == 0);
    CHECK(!optgpu_model_variable_name(model, 2) && !optgpu_model_parameter_name(model, -1));
    optgpu_model_destroy(model);
}

static char *repeated(const char *piece, int times) {
    char *text = test_memory((int64_t)strlen(piece) * times + 1);
    for (char *end = text; times > 0; times--)
        end = stpcpy(end, piece);
    return text;
}

TEST(limits_hold_exactly) {
    optgpu_model *model = NULL;
    const int deepest = OPTGPU_MAX_FORMULA_NESTING, terms = OPTGPU_MAX_FORMULA_LENGTH / 2 - 1;
    CHECK_EQUAL(value_at(test_format("%sa%s", repeated("(", deepest), repeated(")", deepest)), 2, 0), 2);
    CHECK_EQUAL(value_at(test_format(" a%s", repeated("+x", terms)), 1, 1), terms + 1);
    CHECK_FAILS(optgpu_model_parse(&model, test_format("  a%s", repeated("+x", terms)), "a"),
                OPTGPU_INVALID_FORMULA, "limit of 100000");
    const char *const nests[] = {"(", "-", "a^", "exp("};
    for (int i = 0; i < COUNT_OF(nests); i++)
        CHECK_FAILS(optgpu_model_parse(&model, test_format("%sa", repeated(nests[i], deepest + 1)), "a"),
                    OPTGPU_INVALID_FORMULA, "limit of 200");

    const char *names = "p", *sum = "p";
    for (int j = 1; j < OPTGPU_MAX_FORMULA_PARAMETERS; j++) {
        names = test_format("%s,p%d", names, j);
        sum = test_format("%s+p%d", sum, j);
    }
    optgpu_model_destroy(parse_or_abandon(sum, names));
    CHECK_FAILS(optgpu_model_parse(&model, sum, test_format("%s,q", names)), OPTGPU_INVALID_FORMULA,
                "limit of 1000");
}

TEST(damaged_formulas_parse_or_point_inside_their_text) {
    static const char noise[] = "()[]+-*/^,;=<>!. 1eaxu\"\\\xff";
    uint64_t seed = 5;
    for (int trial = 0; trial < 3000; trial++) {
        char *text = test_format("u = %s; u+a+b+c", random_formula(&seed, 3));
        for (int edit = 0; edit < 2; edit++)
            text[random_bits(&seed) % strlen(text)] = noise[random_bits(&seed) % (sizeof noise - 1)];
        optgpu_model *model = NULL;
        const optgpu_status status = optgpu_model_parse(&model, text, "a,b,c");
        CHECK_THAT(status == OPTGPU_OK ||
                       (status == OPTGPU_INVALID_FORMULA && optgpu_last_error_index() <= (int64_t)strlen(text)),
                   "%s", text);
        optgpu_model_destroy(model);
    }
}
