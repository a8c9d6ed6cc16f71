#include "gpu/bulk_copy.h"
#include "random.h"
#include "support/harness.h"

TEST(a_bulk_copy_is_exact_at_any_alignment_and_length) {
    enum { ROOM = 400000 };
    char *from = test_memory(ROOM), *got = test_memory(ROOM), *wanted = test_memory(ROOM);
    uint64_t seed = 19;
    for (int i = 0; i < ROOM; i++)
        from[i] = (char)random_bits(&seed);
    for (int trial = 0; trial < 200; trial++) {
        const size_t source = random_bits(&seed) % 100, target = random_bits(&seed) % 100;
        const size_t bytes = random_bits(&seed) % (ROOM - 100);
        optgpu_bulk_copy(got + target, from + source, bytes);
        memcpy(wanted + target, from + source, bytes);
        CHECK(memcmp(got, wanted, ROOM) == 0);
    }
}
