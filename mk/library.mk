# The library. CUDA_HOME names the toolkit; CUDA=no, LEVEL_ZERO=no and MPI=no leave that part out.

CUDA_CANDIDATES := $(or $(CUDA_HOME),$(CUDA_PATH),$(patsubst %/bin/nvcc,%,$(shell command -v nvcc)) /usr/local/cuda /usr)
CUDA_ROOT := $(if $(filter no,$(CUDA)),,$(firstword $(foreach root,$(CUDA_CANDIDATES), \
    $(and $(wildcard $(root)/include/cuda.h),$(wildcard $(root)/include/nvrtc.h),$(wildcard $(root)/include/cublas_v2.h), \
          $(wildcard $(root)/include/cusolverDn.h),$(root)))))

WITH_LEVEL_ZERO := $(if $(filter no,$(LEVEL_ZERO)),,$(shell \
    $(CC) $(CPPFLAGS) -E -include level_zero/ze_api.h -x c /dev/null >/dev/null 2>&1 && echo yes))

MPICC ?= mpicc
MPI_COMMAND := $(if $(filter no,$(MPI)),,$(shell $(MPICC) -show 2>/dev/null))
MPI_INCLUDES := $(patsubst -I%,-isystem %,$(filter -I%,$(MPI_COMMAND)))
MPI_LIBS := $(filter -L% -l% -Wl%,$(MPI_COMMAND))
WITH_MPI := $(if $(MPI_COMMAND),$(shell $(CC) $(MPI_INCLUDES) -E -include mpi.h -x c /dev/null >/dev/null 2>&1 && echo yes))

LEFT_OUT := $(if $(CUDA_ROOT),,src/gpu/cuda/% src/gemm/cuda/% src/linalg/cuda/% tests/fake-cuda/% bench/gpu_gemm.c bench/gpu_jacobian.c bench/matrix_work.c \
                              bench/gpu_mixed.c bench/gpu_linalg.c bench/solver_work.c bench/gpu_batched.c \
                              bench/batched_work.c bench/batched_accuracy.c) \
            $(if $(WITH_LEVEL_ZERO),,src/gpu/level_zero/% tests/level-zero/%) \
            $(if $(WITH_MPI),,src/mpi/% tests/mpi/ranks/% examples/optim/mpi_fit.c)
BACKEND_FLAGS := $(if $(CUDA_ROOT),-DHAVE_CUDA -idirafter $(CUDA_ROOT)/include -DCUDA_LIBRARY_FOLDER='"$(CUDA_ROOT)/lib64"') \
                 $(if $(WITH_LEVEL_ZERO),-DHAVE_LEVEL_ZERO)
BASE_FLAGS += $(if $(filter no,$(DISPATCH)),-DWITHOUT_DISPATCH)
SOURCE_FLAGS := $(BASE_FLAGS) -Isrc $(BACKEND_FLAGS)

# A *.variant.c file is compiled for each precision and for each instruction set of src/core/isa.h.
# DISPATCH=no leaves only the one that CFLAGS chooses.
ISAS := baseline $(if $(filter no,$(DISPATCH)),,$(if $(filter x86_64,$(shell uname -m)),avx2 avx512))
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512
# These let loops with comparisons and maths calls be vectorised. NaN and infinity keep their meaning.
VECTOR_FLAGS := -fno-math-errno -fno-trapping-math -ffp-contract=fast

ALL_SOURCES := $(sort $(shell find src -name '*.c'))
VARIANT_SOURCES := $(filter %.variant.c,$(ALL_SOURCES))
PLAIN_SOURCES := $(filter-out %.variant.c src/mpi/forward_error.c $(LEFT_OUT),$(ALL_SOURCES))
VARIANTS_32 := $(VARIANT_SOURCES)
VARIANTS_64 := $(filter-out src/nn/%,$(VARIANT_SOURCES))
# Each of these kernels is embedded in an object of its own, so that a program that only fits has none of them.
APART_FILES := $(sort $(wildcard src/nn/kernel/*.h src/gemm/*/kernel/*.h))
APART_KERNELS := $(shell grep -lE '^(KERNEL|DEFINE_EACH)' $(APART_FILES))
KERNEL_FILES := $(addprefix src/,core/real.h core/bfloat.h gpu/elements.h model/operations.h model/table.h) \
                $(filter-out $(APART_FILES),$(sort $(wildcard src/gpu/*/prelude.h src/optim/iteration/*.h \
                                                              src/*/kernel/*.h src/linalg/batched/kernel/*.h)))
TEXT_OBJECTS := $(BUILD)/embedded.o $(APART_KERNELS:%.h=$(BUILD)/%.text.o)
OBJECTS := $(PLAIN_SOURCES:%.c=$(BUILD)/%.o) $(TEXT_OBJECTS)

quoted = '$(subst ','\'',$(1))'

# Takes the variable that can leave a part out, and what the part needs.
why_left_out = left out$(if $(filter no,$($(1))), by $(1)=no,; it needs $(2))
CUDA_NEEDS := cuda.h, nvrtc.h, cublas_v2.h and cusolverDn.h, so set CUDA_HOME

# A recipe that rewrites its target only when the text changes, so that only a change rebuilds what depends on it.
remember = @mkdir -p $(@D) && { echo $(call quoted,$(1)) | cmp -s - $@ || echo $(call quoted,$(1)) > $@; }

CONFIGURATION := $(BUILD)/configuration
.PHONY: always
SETTINGS := $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(WERROR) $(CUDA_ROOT) $(WITH_LEVEL_ZERO) $(MPI_COMMAND) $(ISAS)
$(CONFIGURATION): always
	$(call remember,$(SETTINGS))

define VARIANT_RULE
OBJECTS += $(VARIANTS_$(1):%.variant.c=$(BUILD)/%.f$(1)-$(2).o)
$(BUILD)/%.f$(1)-$(2).o: %.variant.c $(CONFIGURATION)
	@mkdir -p $$(@D) && echo "CC $$< (fp$(1), $(2))"
	@$$(CC) $$(SOURCE_FLAGS) $$(CFLAGS) $$(VECTOR_FLAGS) $$(ISA_FLAGS_$(2)) -DREAL_BITS=$(1) -DVARIANT_ISA=$(2) -MMD -MP -c $$< -o $$@
endef
$(foreach bits,64 32,$(foreach isa,$(ISAS),$(eval $(call VARIANT_RULE,$(bits),$(isa)))))

MPI_OBJECTS := $(filter $(BUILD)/src/mpi/%,$(OBJECTS))

$(BUILD)/src/%.o: src/%.c $(CONFIGURATION)
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/embedded.c: $(KERNEL_FILES) mk/embed.sh $(CONFIGURATION)
	@mk/embed.sh $(KERNEL_FILES) > $@

$(BUILD)/%.text.c: %.h $(APART_FILES) mk/embed-apart.sh $(CONFIGURATION)
	@mkdir -p $(@D) && mk/embed-apart.sh $< $(APART_FILES) > $@

$(TEXT_OBJECTS): %.o: %.c
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) -c $< -o $@

$(LIBRARY): $(filter-out $(MPI_OBJECTS),$(OBJECTS))
	@rm -f $@ && $(AR) qcs $@ $^
	@echo "Built $@"
	@echo "  CUDA: $(or $(CUDA_ROOT),$(call why_left_out,CUDA,$(CUDA_NEEDS)))"
	@echo "  Level Zero: $(or $(WITH_LEVEL_ZERO),$(call why_left_out,LEVEL_ZERO,level_zero/ze_api.h from libze-dev))"
	@echo "  MPI: $(if $(WITH_MPI),in $(BUILD)/liboptgpu_mpi.a,$(call why_left_out,MPI,mpicc and mpi.h from libopenmpi-dev))"
