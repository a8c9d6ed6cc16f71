# The shared libraries. They are linked from the objects of the static ones.

VERSION := $(shell sed -n 's/.*OPTGPU_VERSION "\(.*\)"/\1/p' include/optgpu/version.h)
ABI_VERSION := $(firstword $(subst ., ,$(VERSION)))
MPI_HEADER := include/optgpu/mpi.h
CORE_HEADERS := $(filter-out $(MPI_HEADER),$(sort $(wildcard include/optgpu/*.h)))

# They are in a folder of their own, so that -L$(BUILD) -loptgpu still means the static library.
SHARED_LIBRARY := $(BUILD)/shared/liboptgpu.so.$(VERSION)
SHARED_MPI_LIBRARY := $(BUILD)/shared/liboptgpu_mpi.so.$(VERSION)
SHARED_LIBRARIES := $(SHARED_LIBRARY) $(if $(WITH_MPI),$(SHARED_MPI_LIBRARY))

# liboptgpu.so hides the internal functions that the MPI code calls, so liboptgpu_mpi.so has private copies.
# Only objects without variables may be listed here: all state must stay in liboptgpu.so.
MPI_BORROWED_OBJECTS := $(addprefix $(BUILD)/src/,core/isa.o gpu/pool.o optim/diagnose.o optim/report.o) \
                        $(filter $(BUILD)/src/linalg/cpu/triangles.%,$(OBJECTS))

# clang leaves a sanitizer's symbols to the program.
REFUSE_UNDEFINED := $(if $(filter -fsanitize=%,$(CFLAGS) $(LDFLAGS)),,-z defs)

all: $(SHARED_LIBRARIES)

$(SHARED_LIBRARY): $(filter-out $(MPI_OBJECTS),$(OBJECTS)) $(CORE_HEADERS)
$(SHARED_MPI_LIBRARY): $(MPI_OBJECTS) $(BUILD)/src/mpi/forward_error.o $(MPI_BORROWED_OBJECTS) $(MPI_HEADER) $(SHARED_LIBRARY)
$(SHARED_MPI_LIBRARY): private EXTRA_LIBS := $(SHARED_LIBRARY) -Wl,-rpath,'$$ORIGIN' $(MPI_LIBS)

# OpenMP's threads outlive a call, and would crash if dlclose unloaded their code.
$(SHARED_LIBRARIES): mk/exports.sh
	@mkdir -p $(@D) && mk/exports.sh $(filter %.h,$^) > $@.exports
	@$(CC) -shared -Wl,-soname,$(@F:.$(VERSION)=.$(ABI_VERSION)) -Wl,--version-script=$@.exports $(REFUSE_UNDEFINED) \
	    -z nodelete $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(EXTRA_LIBS) $(LIBS) -o $@
	@echo "Built $@"
