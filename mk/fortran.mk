# The Fortran modules, their examples and their tests. FC names a gfortran, and FORTRAN=no leaves them out.
# The joined sources need only awk and sed, and serve any other compiler.

ifeq ($(origin FC),default)
FC := gfortran
endif
FFLAGS ?= $(filter -O% -g%,$(CFLAGS))
WITH_FORTRAN := $(if $(filter no,$(FORTRAN)),,$(shell $(FC) -dumpversion >/dev/null 2>&1 && echo yes))

FORTRAN_FOLDER := $(BUILD)/fortran
FORTRAN_SOURCES := $(addprefix $(FORTRAN_FOLDER)/,optgpu.f90 optgpu_mpi.f90)
FORTRAN_LIBRARY := $(BUILD)/liboptgpu_fortran.a
FORTRAN_OBJECTS := $(addprefix $(FORTRAN_FOLDER)/,optgpu.o $(if $(WITH_MPI),optgpu_mpi.o))
FORTRAN_MODULES := $(FORTRAN_OBJECTS:.o=.mod)
# -frecursive keeps local arrays out of static memory, which threads would share. Callbacks have arguments that
# they do not use.
FORTRAN_FLAGS := -std=f2018 -fimplicit-none -frecursive -fPIC -I$(FORTRAN_FOLDER) -Wall -Wextra -Wpedantic \
                 -Wno-unused-dummy-argument $(if $(WERROR),-Werror)

# Each part comes after those that it uses.
FORTRAN_PARTS := text checks letters messages contexts scalers callbacks models curve_fit views views.element \
                 memory memory.element bindings plans setters.element runs.real products.real systems.real \
                 decompositions.real batches.real minpack optgpu
FORTRAN_MPI_PARTS := mpi_runs.real optgpu_mpi

$(FORTRAN_FOLDER)/optgpu_mirror.f90: $(filter-out %/mpi.h %/minpack.h,$(sort $(wildcard include/optgpu/*.h)))
$(FORTRAN_FOLDER)/optgpu_mpi_mirror.f90: include/optgpu/mpi.h
$(FORTRAN_SOURCES:.f90=_mirror.f90): mk/fortran-mirror.awk
	@mkdir -p $(@D) && awk -v module=$(basename $(@F)) -f mk/fortran-mirror.awk $(filter %.h,$^) > $@

$(FORTRAN_FOLDER)/optgpu.f90: $(FORTRAN_PARTS:%=include/fortran/%.f90)
$(FORTRAN_FOLDER)/optgpu_mpi.f90: $(FORTRAN_MPI_PARTS:%=include/fortran/%.f90)
$(FORTRAN_SOURCES): %.f90: %_mirror.f90 mk/fortran-join.sh
	@mk/fortran-join.sh $(filter %.f90,$^) > $@

all: $(FORTRAN_SOURCES)

ifdef WITH_FORTRAN
MPIFC ?= mpifort
MPI_FORTRAN_COMMAND := $(if $(WITH_MPI),$(shell $(MPIFC) -show 2>/dev/null))
fortran_programs = $(patsubst %.f90,$(BUILD)/%_f90,$(filter-out %/checking.f90 \
    $(if $(MPI_FORTRAN_COMMAND),,$(wildcard $(1)/mpi_*.f90)),$(wildcard $(1)/*.f90)))
FORTRAN_EXAMPLES := $(call fortran_programs,examples/optim)
FORTRAN_TESTS := $(call fortran_programs,tests/fortran)
FORTRAN_TEST_SUPPORT := $(BUILD)/tests/fortran/checking_f90.o
FORTRAN_MPI_PROGRAMS := $(filter %/mpi_fit_f90 %/mpi_ranks_f90,$(FORTRAN_EXAMPLES) $(FORTRAN_TESTS))
API_LISTS := $(BUILD)/tests/fortran/api-of-c.txt

all: $(FORTRAN_LIBRARY)
examples programs: $(FORTRAN_EXAMPLES)
$(TEST_RUNNER): | $(FORTRAN_EXAMPLES) $(FORTRAN_TESTS) $(API_LISTS)

$(FORTRAN_FOLDER)/configuration: always
	$(call remember,$(FC) $(FFLAGS) $(WERROR))

$(FORTRAN_FOLDER)/optgpu_mpi.o: $(FORTRAN_FOLDER)/optgpu.o
$(FORTRAN_OBJECTS): %.o: %.f90 $(FORTRAN_FOLDER)/configuration
	@echo "FC $<"
	@$(FC) $(FORTRAN_FLAGS) $(FFLAGS) -J$(@D) -c $< -o $@

$(FORTRAN_MODULES): %.mod: %.o ;

$(FORTRAN_LIBRARY): $(FORTRAN_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^
	@echo "Built $@"

$(FORTRAN_TESTS:=.o): $(FORTRAN_TEST_SUPPORT)
$(FORTRAN_TESTS:=.o) $(FORTRAN_TEST_SUPPORT): PROGRAM_FFLAGS += -O0 -Wno-compare-reals
$(FORTRAN_MPI_PROGRAMS:=.o): PROGRAM_FFLAGS += $(filter -I%,$(MPI_FORTRAN_COMMAND))
$(BUILD)/%_f90.o: %.f90 $(FORTRAN_LIBRARY)
	@mkdir -p $(@D) && echo "FC $<"
	@$(FC) $(FORTRAN_FLAGS) $(FFLAGS) $(PROGRAM_FFLAGS) -J$(@D) -c $< -o $@

# The C compiler links, since the library needs its OpenMP and its sanitizers.
$(FORTRAN_TESTS): $(FORTRAN_TEST_SUPPORT)
$(FORTRAN_MPI_PROGRAMS): $(MPI_LIBRARY)
$(FORTRAN_MPI_PROGRAMS): EXTRA_LIBS := $(filter -L% -l% -Wl%,$(MPI_FORTRAN_COMMAND))
$(FORTRAN_EXAMPLES) $(FORTRAN_TESTS): %: %.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(FORTRAN_LIBRARY) $(filter $(MPI_LIBRARY),$^) $(LIBRARY) \
	    $(EXTRA_LIBS) $(LIBS) -lgfortran -o $@

$(API_LISTS): tests/fortran/list-api.sh $(FORTRAN_LIBRARY) $(wildcard include/*.h include/optgpu/*.h)
	@FC='$(FC)' $< $(FORTRAN_FOLDER) $(@D)
else
all: fortran-left-out
.PHONY: fortran-left-out
fortran-left-out:
	@echo "Fortran: $(call why_left_out,FORTRAN,gfortran)"
endif
