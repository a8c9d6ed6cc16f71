# The benchmarks of large fits on the CPU.

CPU_BENCHMARKS := $(addprefix $(BUILD)/bench/,cpu_long_fit cpu_wide_fits)

.PHONY: bench-cpu
programs: $(CPU_BENCHMARKS)
bench: bench-cpu
bench-cpu: $(CPU_BENCHMARKS)
	@$(foreach program,$^,$(program) &&) true

# OpenBLAS is linked directly, so GSL calls it instead of its own slow CBLAS.
$(BUILD)/bench/cpu_long_fit: EXTRA_LIBS := -lcminpack -lgsl
$(BUILD)/bench/cpu_long_fit: $(BUILD)/bench/gauss1_peers.o

$(CPU_BENCHMARKS): %: %.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(EXTRA_LIBS) $(LIBS) -o $@
