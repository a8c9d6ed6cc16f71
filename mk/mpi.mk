# The optional MPI library, its example and the program that its tests start on each rank.

MPI_LIBRARY := $(BUILD)/liboptgpu_mpi.a
MPI_EXAMPLE := $(BUILD)/examples/optim/mpi_fit
RANK_PROGRAM := $(BUILD)/tests/mpi/ranks/main

ifdef WITH_MPI
all: $(MPI_LIBRARY)
examples programs: $(MPI_EXAMPLE)
programs: $(RANK_PROGRAM)
$(TEST_RUNNER): | $(MPI_EXAMPLE) $(RANK_PROGRAM)

$(BUILD)/src/mpi/%.o: SOURCE_FLAGS += $(MPI_INCLUDES)
$(BUILD)/tests/mpi/ranks/%.o: TEST_FLAGS += $(MPI_INCLUDES)
$(MPI_EXAMPLE).o: PROGRAM_FLAGS += $(MPI_INCLUDES)

$(MPI_LIBRARY): $(MPI_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^
	@echo "Built $@"

$(RANK_PROGRAM): $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/mpi/ranks/*.c)) $(BUILD)/examples/optim/spot_data.o
$(RANK_PROGRAM): $(BUILD)/tests/faults/injector.o $(BUILD)/tests/faults/host_wrappers.o
$(RANK_PROGRAM): private EXTRA_LIBS := $(WRAP_ALLOCATORS)
$(MPI_EXAMPLE) $(RANK_PROGRAM): %: %.o $(MPI_LIBRARY) $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(MPI_LIBRARY) $(LIBRARY) $(EXTRA_LIBS) $(MPI_LIBS) $(LIBS) -o $@
endif
