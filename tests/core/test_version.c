#include "support/harness.h"

TEST(the_versions_numbers_and_texts_agree) {
    const char *numbers =
        test_format("%d.%d.%d", OPTGPU_VERSION_MAJOR, OPTGPU_VERSION_MINOR, OPTGPU_VERSION_PATCH);
    CHECK(strcmp(OPTGPU_VERSION, numbers) == 0);
    CHECK(strcmp(optgpu_library_version(), numbers) == 0);
}
