#include "gpu/bulk_copy.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CACHE_LINE = 64, SHORTEST_BYPASS = 128 * 1024 };

void optgpu_bulk_copy(char *to, const char *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    if (bytes >= SHORTEST_BYPASS) {
        done = -(uintptr_t)to % CACHE_LINE;
        memcpy(to, from, done);
        for (; done + CACHE_LINE <= bytes; done += CACHE_LINE)
            for (size_t at = done; at < done + CACHE_LINE; at += sizeof(__m128i))
                _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
        _mm_sfence();
    }
#endif
    memcpy(to + done, from + done, bytes - done);
}
