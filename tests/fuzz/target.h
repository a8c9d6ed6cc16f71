/* What libFuzzer calls. A target uses the tests' CHECK and REQUIRE, and one that fails ends the process. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include "support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
