#include "linalg/arguments.h"

#include "core/error.h"

#include <string.h>

optgpu_status optgpu_check_side(const char *name, int64_t side) {
    if (side < 0 || side > LONGEST_SIDE)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be from 0 to %" PRId64, name, side,
                    LONGEST_SIDE);
    return OPTGPU_OK;
}

optgpu_status optgpu_check_letter(const char *name, char *letter, const char *allowed) {
    /* toupper depends on the locale. */
    const char upper = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    if (!upper || !strchr(allowed, upper))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is '%c' (code %d), but must be one of the letters %s", name,
                    *letter >= ' ' && *letter <= '~' ? *letter : '?', (unsigned char)*letter, allowed);
    *letter = upper;
    return OPTGPU_OK;
}
