#include "fuzz/kernel_text.h"

#include "support/harness.h"

#define DECLARATION "    const real "

typedef void emitter(const program *code, FILE *out);

static void emit_for_registers(const program *code, FILE *out) { optgpu_program_emit(code, "model", out); }

static void emit_for_memory(const program *code, FILE *out) {
    optgpu_program_emit_hoisting(code, out);
    CHECK(optgpu_program_emit_storing(code, out));
}

static char *text_of(const program *code, emitter *emit) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(out);
    emit(code, out);
    REQUIRE(fclose(out) == 0);
    return text;
}

/* Each local value, vN, is declared once and in a line before its uses. */
static void check_declarations(const char *text, int count) {
    bool *declared = calloc((size_t)count, sizeof *declared);
    REQUIRE(declared);
    long declaring = -1;
    for (const char *at = text, *line = text; *at; at++) {
        if (*at == '\n') {
            if (declaring >= 0)
                declared[declaring] = true;
            declaring = -1;
            line = at + 1;
        } else if (at[0] == 'v' && at[1] >= '0' && at[1] <= '9') {
            const long value = strtol(at + 1, NULL, 10);
            if (at - line == strlen(DECLARATION) && strncmp(line, DECLARATION, strlen(DECLARATION)) == 0)
                declaring = value;
            CHECK_THAT(value < count && declared[value] != (value == declaring), "v%ld in\n%s", value, text);
        }
    }
    free(declared);
}

static void check_emitter(const program *code, const program *twin, emitter *emit) {
    char *text = text_of(code, emit), *twin_text = text_of(twin, emit);
    CHECK_THAT(strcmp(text, twin_text) == 0, "spelling changes\n%s\ninto\n%s", text, twin_text);
    CHECK_THAT(!strstr(text, "--"), "two signs make a decrement in\n%s", text);
    check_declarations(text, code->count);
    free(text);
    free(twin_text);
}

void check_kernel_text(const program *code, const program *twin, derivative_form form) {
    check_emitter(code, twin, emit_for_registers);
    /* Only fits store rows. */
    if (form == FORM_CAREFUL && code->parameter_count > 0)
        check_emitter(code, twin, emit_for_memory);
}
