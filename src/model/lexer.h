/* Splits a formula or a list of parameters into tokens. */
#ifndef OPTGPU_MODEL_LEXER_H
#define OPTGPU_MODEL_LEXER_H

#include "optgpu/status.h"

#include <stdbool.h>

typedef enum { TOKEN_END, TOKEN_NUMBER, TOKEN_NAME, TOKEN_SYMBOL, TOKEN_FOREIGN } token_kind;

typedef struct {
    token_kind kind;
    const char *text;
    int length;
} token;

/* The first token at or after `text`. */
token optgpu_token_at(const char *text);

static inline token token_after(token t) { return optgpu_token_at(t.text + t.length); }

bool optgpu_token_is(token t, const char *spelling);

/* The value of a number, in any locale. It is NaN if fp64 cannot hold it. */
optgpu_status optgpu_token_number(token t, double *value);

#endif
