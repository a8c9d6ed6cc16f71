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
$(MPI_EXAMPLE) $(RANK_PROGRAM): %: %.o $(MPI_LIBRARY) $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(MPI_LIBRARY) $(LIBRARY) $(MPI_LIBS) $(LIBS) -o $@
endif
