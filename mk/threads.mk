# tests/limits/test_threads.c under ThreadSanitizer. It takes clang, whose OpenMP tells the sanitizer of its barriers
# through Archer. Without optimisation the build is quickest, and every access is checked.
# The GPU back ends are left out, since Intel's driver cannot be loaded under a sanitizer.

THREADS_RUNNER := $(BUILD)/tests/run-threads
THREADS_BUILD := $(BUILD)/threads

$(THREADS_RUNNER): $(addprefix $(BUILD)/tests/,run.o support/harness.o limits/test_threads.o) $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcunit $(LIBS) -o $@

# With a shorter history the sanitizer forgets the earlier of two accesses, and drops the race.
.PHONY: test-threads
test-threads:
	@$(MAKE) -s BUILD=$(THREADS_BUILD) CC=clang CFLAGS='-O0 -g1 -fsanitize=thread' \
	    CUDA=no LEVEL_ZERO=no MPI=no DISPATCH=no $(THREADS_BUILD)/tests/run-threads >/dev/null
	@OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 \
	    TSAN_OPTIONS='halt_on_error=1 history_size=7 ignore_noninstrumented_modules=1' $(THREADS_BUILD)/tests/run-threads
