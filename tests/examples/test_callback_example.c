#include "support/harness.h"

TEST(the_callback_example_finds_the_pendulums_length) {
    const char *output =
        run_built_program("examples/optim/callback", NULL, (char *[]){"OPTGPU_DEVICE=cpu", NULL}, 0);
    const char *label = "length  = ", *row = strstr(output, label);
    REQUIRE(row);
    CHECK_CONTAINS(output, "converged");
    CHECK_NEAR(strtod(row + strlen(label), NULL), 1.5, 0.005);
}
