# Examples, benchmarks and tests. Only the tests see more than the public headers.

EXAMPLES := $(addprefix $(BUILD)/examples/optim/,first_fit devices spots spline_psf nist ode_fit gauss_newton t2_map \
                                                mixed_precision)
BENCHMARKS := $(addprefix $(BUILD)/bench/,gpu_spots gpu_counts gpu_features gpu_amp cpu_spots)
LARGE_BENCHMARKS := $(addprefix $(BUILD)/bench/,gpu_workloads gpu_long_fit gpu_wide_fits $(if $(CUDA_ROOT),gpu_mixed))
MATRIX_BENCHMARKS := $(if $(CUDA_ROOT),$(addprefix $(BUILD)/bench/,gpu_gemm gpu_jacobian gpu_linalg gpu_batched))
EXAMPLE_HELPERS := $(addprefix $(BUILD)/examples/optim/,nist_problem.o spot_data.o)
MGH_BENCHMARK := $(BUILD)/bench/mgh
TEST_RUNNER := $(BUILD)/tests/run
LAUNCH_SHAPES := $(BUILD)/tests/level-zero/launch_shapes
FAKE_DRIVER := $(if $(CUDA_ROOT),$(BUILD)/tests/fake-cuda/libcuda.so.1)
NETLIB_SHIM := $(BUILD)/tests/netlib/shim.so
TEST_SOURCES := $(filter-out tests/fake-cuda/% tests/netlib/% tests/fuzz/% %/launch_shapes.c $(LEFT_OUT),$(sort $(wildcard tests/*.c tests/*/*.c)))
PROGRAM_FLAGS := $(BASE_FLAGS) -Iexamples/optim -isystem /usr/include/cminpack-1 $(if $(CUDA_ROOT),-idirafter $(CUDA_ROOT)/include)
TEST_FLAGS := $(PROGRAM_FLAGS) -Isrc -Itests -Ibench $(BACKEND_FLAGS)
# tests/faults/ stands between the library and these, to make them fail.
WRAP_ALLOCATORS := $(patsubst %,-Xlinker --wrap=%,malloc calloc aligned_alloc realloc reallocarray free strdup strndup \
    asprintf __asprintf_chk newlocale freelocale hcreate_r tsearch fopen fopencookie fclose opendir closedir)

.PHONY: examples programs demo bench test-programs test
examples: $(EXAMPLES)
programs: $(EXAMPLES) $(MGH_BENCHMARK) $(BENCHMARKS) $(LARGE_BENCHMARKS) $(MATRIX_BENCHMARKS) $(TEST_RUNNER) $(FAKE_DRIVER)

demo: $(BUILD)/examples/optim/spots
	@$<

bench: $(MGH_BENCHMARK) $(BENCHMARKS) $(LARGE_BENCHMARKS) $(MATRIX_BENCHMARKS)
	@$(MGH_BENCHMARK)
	@$(BUILD)/bench/cpu_spots
	@$(BUILD)/bench/gpu_spots '$(GPUFIT_F32)' '$(GPUFIT_F64)'
	@$(BUILD)/bench/gpu_counts '$(GPUFIT_F32)'
	@$(BUILD)/bench/gpu_features
	@$(BUILD)/bench/gpu_amp
	@$(foreach program,$(LARGE_BENCHMARKS) $(MATRIX_BENCHMARKS),$(program) &&) true

test-programs: $(TEST_RUNNER) $(FAKE_DRIVER) $(EXAMPLES)

test: test-programs
	@$(TEST_RUNNER) $(SUITE)

$(BUILD)/%.o: %.c $(CONFIGURATION)
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) $(if $(filter tests/%,$<),$(TEST_FLAGS),$(PROGRAM_FLAGS)) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/examples/optim/nist: $(BUILD)/examples/optim/nist_problem.o
$(BUILD)/examples/optim/spots $(BENCHMARKS): $(BUILD)/examples/optim/spot_data.o
$(BENCHMARKS): $(BUILD)/bench/spot_work.o
$(BUILD)/bench/gpu_spots $(BUILD)/bench/gpu_counts: $(BUILD)/bench/gpufit_peer.o
$(MGH_BENCHMARK) $(TEST_RUNNER): $(BUILD)/bench/mgh_problems.o $(BUILD)/bench/mgh_runs.o
$(BUILD)/bench/cpu_spots $(MGH_BENCHMARK): EXTRA_LIBS := -lcminpack
$(MATRIX_BENCHMARKS): $(BUILD)/bench/matrix_work.o
$(MATRIX_BENCHMARKS) $(BUILD)/bench/gpu_mixed: EXTRA_LIBS := -L$(CUDA_ROOT)/lib64 -Wl,-rpath,$(CUDA_ROOT)/lib64 -lcublas
$(BUILD)/bench/gpu_batched: $(addprefix $(BUILD)/bench/,batched_work.o batched_accuracy.o)
$(BUILD)/bench/gpu_batched $(TEST_RUNNER): $(BUILD)/bench/batched_residuals.o
$(BUILD)/bench/gpu_linalg: $(BUILD)/bench/solver_work.o
$(BUILD)/bench/gpu_linalg $(BUILD)/bench/gpu_batched: EXTRA_LIBS += -lcusolver
$(TEST_RUNNER): private EXTRA_LIBS := -lcunit -lcminpack $(WRAP_ALLOCATORS) -Wl,--wrap=dlsym
$(TEST_RUNNER): $(TEST_SOURCES:%.c=$(BUILD)/%.o) $(EXAMPLE_HELPERS) | $(NETLIB_SHIM)

$(EXAMPLES) $(MGH_BENCHMARK) $(BENCHMARKS) $(LARGE_BENCHMARKS) $(MATRIX_BENCHMARKS) $(TEST_RUNNER) $(LAUNCH_SHAPES): %: %.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(EXTRA_LIBS) $(LIBS) -o $@

$(BUILD)/tests/fake-cuda/libcuda.so.1: $(BUILD)/tests/fake-cuda/driver.o
	@$(CC) -shared -Wl,-soname,libcuda.so.1 $(CFLAGS) $(LDFLAGS) $< -o $@

$(NETLIB_SHIM): $(BUILD)/tests/netlib/shim.o $(LIBRARY)
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
