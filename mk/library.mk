# The library. CUDA_HOME names the toolkit; `make CUDA=no` leaves the back end out.

CUDA_CANDIDATES := $(or $(CUDA_HOME),$(CUDA_PATH),$(patsubst %/bin/nvcc,%,$(shell command -v nvcc)) /usr/local/cuda /usr)
CUDA_ROOT := $(if $(filter no,$(CUDA)),,$(firstword $(foreach root,$(CUDA_CANDIDATES), \
    $(and $(wildcard $(root)/include/cuda.h),$(wildcard $(root)/include/nvrtc.h),$(root)))))

ifeq ($(CUDA_ROOT),)
LEFT_OUT := src/gpu/cuda/%
else
LEFT_OUT := src/gpu/no_cuda.c
CUDA_FLAGS := -DHAVE_CUDA -idirafter $(CUDA_ROOT)/include -DCUDA_LIBRARY_FOLDER='"$(CUDA_ROOT)/lib64"'
endif
SOURCE_FLAGS := $(BASE_FLAGS) -Isrc $(CUDA_FLAGS)

# A *.variant.c file is compiled for each precision and for each instruction set of src/core/isa.h.
ISAS := baseline $(if $(filter x86_64,$(shell uname -m)),avx2 avx512)
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512
# These let loops with comparisons and maths calls be vectorised. NaN and infinity keep their meaning.
VECTOR_FLAGS := -fno-math-errno -fno-trapping-math -ffp-contract=fast

ALL_SOURCES := $(sort $(shell find src -name '*.c'))
VARIANT_SOURCES := $(filter %.variant.c,$(ALL_SOURCES))
PLAIN_SOURCES := $(filter-out %.variant.c $(LEFT_OUT),$(ALL_SOURCES))
KERNEL_FILES := src/core/real.h src/model/operations.h src/gpu/cuda/prelude.h \
                $(sort $(wildcard src/optim/iteration/*.h src/optim/kernel/*.h))
OBJECTS := $(PLAIN_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o

# Rewritten only when the configuration changes, so that such a change rebuilds everything.
CONFIGURATION := $(BUILD)/configuration
.PHONY: always
$(CONFIGURATION): always | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo '$(CC) $(CFLAGS) $(WERROR) $(CUDA_ROOT)' | cmp -s - $@ || echo '$(CC) $(CFLAGS) $(WERROR) $(CUDA_ROOT)' > $@

define VARIANT_RULE
OBJECTS += $(VARIANT_SOURCES:%.variant.c=$(BUILD)/%.f$(1)-$(2).o)
$(BUILD)/%.f$(1)-$(2).o: %.variant.c $(CONFIGURATION)
	@mkdir -p $$(@D) && echo "CC $$< (fp$(1), $(2))"
	@$$(CC) $$(SOURCE_FLAGS) $$(CFLAGS) $$(VECTOR_FLAGS) $$(ISA_FLAGS_$(2)) -DREAL_BITS=$(1) -DVARIANT_ISA=$(2) -MMD -MP -c $$< -o $$@
endef
$(foreach bits,64 32,$(foreach isa,$(ISAS),$(eval $(call VARIANT_RULE,$(bits),$(isa)))))

$(BUILD)/src/%.o: src/%.c $(CONFIGURATION)
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/embedded.c: $(KERNEL_FILES) mk/embed.sh $(CONFIGURATION)
	@mk/embed.sh $(KERNEL_FILES) > $@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) -c $< -o $@

$(LIBRARY): $(OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^
	@echo "Built $@ $(if $(CUDA_ROOT),with CUDA from $(CUDA_ROOT),without CUDA (it needs cuda.h and nvrtc.h; set CUDA_HOME))"
