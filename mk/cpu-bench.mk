# The benchmarks that need GSL or only the CPU.

CPU_BENCHMARKS := $(addprefix $(BUILD)/bench/,cpu_long_fit cpu_wide_fits)

.PHONY: bench-cpu
programs: $(CPU_BENCHMARKS)
bench: bench-cpu
bench-cpu: $(CPU_BENCHMARKS)
	@$(foreach program,$^,$(program) &&) true

# OpenBLAS is linked directly, so GSL calls it instead of its own slow CBLAS.
$(BUILD)/bench/cpu_long_fit: EXTRA_LIBS := -lcminpack -lgsl
$(BUILD)/bench/cpu_long_fit: $(BUILD)/bench/gauss1_peers.o

# The study of false verdicts, whose random fits the tests share.
TRUST_STUDY := $(BUILD)/bench/trust/study
RANDOM_FITS := $(addprefix $(BUILD)/bench/trust/,batch.o models.o problem.o)
programs: $(TRUST_STUDY)
$(TRUST_STUDY) $(TEST_RUNNER): $(RANDOM_FITS)
$(TRUST_STUDY): $(BUILD)/bench/trust/peers.o $(BUILD)/examples/optim/nist_problem.o
$(TRUST_STUDY): EXTRA_LIBS := -lcminpack -lgsl

$(CPU_BENCHMARKS) $(TRUST_STUDY): %: %.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(EXTRA_LIBS) $(LIBS) -o $@
