# The manual: the compilers that the `docs` suite gives its code to, and the chart of docs/performance.md.
# make chart-cpu, chart-gpu   run those benchmarks, save their outputs and draw; make chart only draws

TOOLCHAINS := $(BUILD)/tests/docs/toolchains
$(TEST_RUNNER): | $(TOOLCHAINS)

# The warnings that are left out would only lengthen a reader's code, or see the declarations around a fragment.
MANUAL_CC = $(CC) -std=c11 -Iinclude $(filter-out -Wmissing-prototypes -Wdouble-promotion -Wshadow,$(WARNINGS)) \
    -Werror $(CFLAGS) -O0
MANUAL_FC = $(FC) $(FORTRAN_FLAGS) -Werror $(filter -fsanitize=%,$(CFLAGS))

# Each line is "name: compiler | libraries".
$(TOOLCHAINS): always
	@mkdir -p $(@D) && { \
	    echo 'c: $(MANUAL_CC) | $(LDFLAGS) $(LIBRARY) $(LIBS)'; \
	    $(if $(WITH_MPI),echo 'c and MPI: $(MANUAL_CC) $(MPI_INCLUDES) | $(LDFLAGS) $(MPI_LIBRARY) $(LIBRARY) $(MPI_LIBS) $(LIBS)';) \
	    $(if $(WITH_FORTRAN),echo 'fortran: $(MANUAL_FC) | $(LDFLAGS) $(FORTRAN_LIBRARY) $(LIBRARY) $(LIBS)';) \
	} > $@

RESULTS := bench/results
CHART := docs/performance.svg

.PHONY: chart chart-cpu chart-gpu

# The GPU's panels appear once its output has been saved.
chart: $(wildcard $(RESULTS)/gpu_spots.txt) $(RESULTS)/cpu_spots.txt $(RESULTS)/cpu_long_fit.txt
	@mkdir -p $(BUILD) && LC_ALL=C awk -f bench/chart.awk $^ > $(BUILD)/chart.tsv
	@gnuplot -c bench/chart.gp $(BUILD)/chart.tsv > $(BUILD)/chart.svg
	@cp $(BUILD)/chart.svg $(CHART) && echo "Drew $(CHART)"

chart-cpu: $(BUILD)/bench/cpu_spots $(BUILD)/bench/cpu_long_fit
	@mkdir -p $(RESULTS)
	$(BUILD)/bench/cpu_spots > $(RESULTS)/cpu_spots.txt
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BUILD)/bench/cpu_long_fit > $(RESULTS)/cpu_long_fit.txt
	@$(MAKE) --no-print-directory chart

chart-gpu: $(BUILD)/bench/gpu_spots
	$< '$(GPUFIT_F32)' '$(GPUFIT_F64)' > $(RESULTS)/gpu_spots.txt
	@$(MAKE) --no-print-directory chart
