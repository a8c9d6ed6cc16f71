# The Level Zero test driver, which executes SPIR-V on PoCL, and the tests that run on it.

TEST_DRIVER := $(BUILD)/tests/level-zero/libze_test_cpu.so
TEST_DRIVER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/level-zero/driver/*.c))

.PHONY: test-level-zero level-zero-driver
level-zero-driver: $(TEST_DRIVER)

$(BUILD)/tests/level-zero/driver/bitcode.o: tests/level-zero/driver/subgroups.cl

$(TEST_DRIVER): $(TEST_DRIVER_OBJECTS)
	@$(CC) -shared -Wl,-Bsymbolic $(CFLAGS) $(LDFLAGS) $^ -lOpenCL -o $@

# Compiling kernels for the CPU takes most of the time, so the tests are shared among the cores.
test-level-zero: test-programs $(LAUNCH_SHAPES) $(TEST_DRIVER)
	@BUILD=$(BUILD) tests/level-zero/run tests/in-parallel $(TEST_RUNNER) $(or $(SUITE),level-zero optim gemm nn linalg amp gpu faults examples tools/a_file_is_fitted_on_the_named_device limits/a_later_process_counts_its_kernel_as_from_disk)
