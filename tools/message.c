#include "message.h"

#include <stdio.h>

enum { LONGEST_SHOWN = 200, CHUNK_BYTES = 4096, ZERO_WIDTH_SPACE = 0x200b, BYTE_ORDER_MARK = 0xfeff };

void tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "optgpu-fit: %s\n", text);
}

static bool is_invisible(gunichar c) {
    return g_unichar_iscntrl(c) || (g_unichar_isspace(c) && c != ' ') || c == ZERO_WIDTH_SPACE ||
           c == BYTE_ORDER_MARK;
}

/* Not g_intern_string, whose memory grows with the square of the number of texts. */
static const char *kept(const char *text) {
    static GStringChunk *texts;
    if (!texts)
        texts = g_string_chunk_new(CHUNK_BYTES);
    return g_string_chunk_insert_const(texts, text);
}

const char *shown(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) line = g_string_new("");
    const char *at = valid;
    for (int count = 0; *at && count < LONGEST_SHOWN; count++, at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (is_invisible(c))
            g_string_append_printf(line, "<U+%04X>", c);
        else
            g_string_append_unichar(line, c);
    }
    if (*at)
        g_string_append(line, "...");
    return kept(line->str);
}
