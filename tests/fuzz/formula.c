/* Fuzzes the formula parser and the compiler behind it. An input's first line is the list of parameters, and
 * the rest is the formula. */
#include "core/hash.h"
#include "fuzz/kernel_text.h"
#include "fuzz/target.h"
#include "fuzz/values.h"
#include "model/lexer.h"

static bool points_into(const char *role, const char *text) {
    const int64_t position = optgpu_last_error_index();
    char place[64];
    const int length = snprintf(place, sizeof place, "%s, column %d: ", role, (int)position + 1);
    return strncmp(optgpu_last_error(), place, (size_t)length) == 0 && optgpu_last_error()[length] &&
           position >= 0 && position <= (int64_t)strlen(text);
}

static void check_refusal(optgpu_status status, const char *formula, const char *parameters) {
    const char *message = optgpu_last_error();
    CHECK(status == OPTGPU_INVALID_FORMULA);
    for (const char *at = message; *at; at++)
        CHECK_THAT(*at >= ' ' && *at <= '~', "a character that is not printable in %s", message);
    const bool has_no_place =
        strstr(message, "never uses the parameter '") || strstr(message, "is longer than");
    CHECK_THAT(has_no_place ? optgpu_last_error_index() == -1
                            : points_into("formula", formula) || points_into("parameters", parameters),
               "no place in the text for %s", message);
}

static bool is_reserved(token name) {
    for (opcode op = OP_CONSTANT; op < OP_COUNT; op++)
        if (optgpu_token_is(name, optgpu_opcode_info(op)->function_name))
            return true;
    return optgpu_token_is(name, "pi");
}

/* The same meaning, with every name and number spelled otherwise and other spaces. The caller frees it. */
static char *respelled(const char *text) {
    char *other = calloc(3 * strlen(text) + 1, 1), *end = other;
    REQUIRE(other);
    for (token t = optgpu_token_at(text); t.kind != TOKEN_END; t = token_after(t)) {
        if (t.kind == TOKEN_NUMBER || (t.kind == TOKEN_NAME && !is_reserved(t)))
            *end++ = t.kind == TOKEN_NUMBER ? '0' : 'Q';
        end = mempcpy(end, t.text, (size_t)t.length);
        *end++ = ' ';
    }
    return other;
}

static optgpu_model *parse_respelled(const char *formula, const char *parameters) {
    char *other_formula = respelled(formula), *other_parameters = respelled(parameters);
    optgpu_model *model = NULL;
    CHECK_THAT(optgpu_model_parse(&model, other_formula, other_parameters) == OPTGPU_OK, "%s: %s",
               other_formula, optgpu_last_error());
    free(other_formula);
    free(other_parameters);
    return model;
}

static void check_names(const optgpu_model *model, const char *formula, const char *parameters) {
    for (int64_t i = 0; i < optgpu_model_parameter_count(model); i++)
        CHECK(strstr(parameters, optgpu_model_parameter_name(model, i)));
    for (int64_t i = 0; i < optgpu_model_variable_count(model); i++)
        CHECK(strstr(formula, optgpu_model_variable_name(model, i)));
    for (int64_t i = 0; i < optgpu_model_table_count(model); i++)
        CHECK(strstr(formula, optgpu_model_table_name(model, i)));
}

static void check_programs(const optgpu_model *model, const optgpu_model *twin, uint64_t seed) {
    const optgpu_type type = seed & 1 ? OPTGPU_F32 : OPTGPU_F64;
    for (derivative_form form = FORM_QUICK; form <= FORM_VALUE; form++) {
        const bool weighted = form != FORM_QUICK || seed & 2;
        program code, twin_code;
        REQUIRE(optgpu_program_build(&code, model, type, form, weighted) == OPTGPU_OK);
        REQUIRE(optgpu_program_build(&twin_code, twin, type, form, weighted) == OPTGPU_OK);
        check_values(model, &code, form, seed);
        check_kernel_text(&code, &twin_code, form);
        optgpu_program_release(&code);
        optgpu_program_release(&twin_code);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *line_end = memchr(text, '\n', size);
    /* Respelling may triple the length. */
    if (!line_end || size > OPTGPU_MAX_FORMULA_LENGTH / 3)
        return 0;
    char *parameters = strndup(text, (size_t)(line_end - text));
    char *formula = strndup(line_end + 1, (size_t)(text + size - line_end - 1));
    REQUIRE(parameters && formula);
    optgpu_model *model = NULL;
    const optgpu_status status = optgpu_model_parse(&model, formula, parameters);
    CHECK((status == OPTGPU_OK) == (model != NULL));
    if (model) {
        check_names(model, formula, parameters);
        optgpu_model *twin = parse_respelled(formula, parameters);
        check_programs(model, twin, hash_bytes(HASH_START, data, size));
        optgpu_model_destroy(twin);
    } else {
        check_refusal(status, formula, parameters);
    }
    optgpu_model_destroy(model);
    free(formula);
    free(parameters);
    return 0;
}
