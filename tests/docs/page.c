#include "docs/page.h"

#define FENCE "```"

static char *after_line(char *line) {
    char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

/* The text after the fence, or NULL if the line is none. */
static const char *fence_label(const char *line) {
    line += strspn(line, " ");
    if (strncmp(line, FENCE, strlen(FENCE)) != 0)
        return NULL;
    line += strlen(FENCE);
    return test_format("%.*s", (int)strcspn(line, "\n"), line);
}

page read_page(const char *path) {
    char *text = read_text(path), *prose = test_memory((int64_t)strlen(text) + 2);
    page result = {path, prose, NULL};
    block *open = NULL, **tail = &result.blocks;
    bool after_heading = true;
    for (char *line = text; *line; line = after_line(line)) {
        const char *label = fence_label(line);
        if (label && open) {
            open->text = test_format("%.*s", (int)(line - open->text), open->text);
            open = NULL;
        } else if (label) {
            open = *tail = TEST_ARRAY(block, 1);
            *open = (block){label, after_line(line), line_at(text, line) + 1, after_heading, NULL};
            tail = &open->next;
            after_heading = false;
        } else if (!open) {
            after_heading |= *line == '#';
            prose = mempcpy(prose, line, strcspn(line, "\n"));
        }
        *prose++ = '\n';
    }
    if (open)
        CHECK_THAT(false, "%s:%d: this block never ends", path, open->line - 1);
    return result;
}
