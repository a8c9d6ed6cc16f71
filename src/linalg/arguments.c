#include "linalg/arguments.h"

#include "core/error.h"
#include "optgpu/blas.h"

#include <stdbool.h>
#include <string.h>

optgpu_status optgpu_check_side(const char *name, int64_t side) {
    if (side < 0 || side > LONGEST_SIDE)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be from 0 to %" PRId64, name, side,
                    LONGEST_SIDE);
    return OPTGPU_OK;
}

static bool is_blas_enum(int code) {
    return (code >= OPTGPU_NO_TRANS && code <= OPTGPU_CONJ_TRANS) || code == OPTGPU_UPPER ||
           code == OPTGPU_LOWER;
}

optgpu_status optgpu_check_letter(const char *name, char *letter, const char *allowed) {
    /* toupper depends on the locale. */
    const char upper = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    if (!upper || !strchr(allowed, upper))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is '%c' (code %d), but must be one of the letters %s%s", name,
                    *letter >= ' ' && *letter <= '~' ? *letter : '?', (unsigned char)*letter, allowed,
                    is_blas_enum(*letter) ? ", not an enum of optgpu/blas.h" : "");
    *letter = upper;
    return OPTGPU_OK;
}
