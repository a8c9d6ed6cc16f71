# make                 the libraries and optgpu-fit, in build/
# make setup           install the Debian or Ubuntu packages that are missing
# make install         into PREFIX (/usr/local); docs/installing.md has the variables. Also uninstall and dist
# make demo            fit a million simulated spots on the best device
# make test            all suites, on $OPTGPU_DEVICE; SUITE=name runs one, NIST_DIR=folder adds NIST StRD
# make test-level-zero the device suites on the Level Zero test driver; `make setup test-level-zero` installs its needs
# make test-threads    eight threads under ThreadSanitizer; `make setup test-threads` installs its needs
# make test-install    installs to scratch folders, and builds programs against them
# make bench           the figures of docs/performance.md; GPUFIT_F32 and GPUFIT_F64 name Gpufit's libraries
# make fuzz            libFuzzer on formulas and on tables, for FUZZ_SECONDS (600) each
# make check-abi       fails if a public function, enum value or macro has gone or changed; record-abi accepts that
# make examples, lint, format, clean

BUILD ?= build
CFLAGS ?= -O3 -g
ifeq ($(origin CC),default)
CC := gcc
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Wformat=2 -Wundef \
            -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
# clang would report each `omp simd` loop that it leaves scalar, which depends on its release and on CFLAGS.
WARNINGS += $(if $(findstring clang,$(shell $(CC) --version)),-Wno-pass-failed)
BASE_FLAGS := -std=c11 -D_GNU_SOURCE -fPIC -fopenmp -Iinclude $(CPPFLAGS) $(WARNINGS)
OPENMP_LIBS := $(shell mk/openmp-libs.sh $(CC))
LIBS := -llapacke -lopenblas $(OPENMP_LIBS) -ldl -lm
LIBRARY := $(BUILD)/liboptgpu.a

# This runs while the Makefile is read, so that the rest of it finds what was installed.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
$(shell mk/setup.sh $(filter test-level-zero test-threads,$(MAKECMDGOALS)) >&2)
$(if $(filter 0,$(.SHELLSTATUS)),,$(error could not install the missing packages))
endif

# These undo what another goal may be doing.
ifneq ($(and $(filter clean uninstall,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

.PHONY: all setup clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(LIBRARY)

setup:
	@:

clean:
	rm -rf $(BUILD)

include mk/library.mk mk/programs.mk mk/tools.mk mk/mpi.mk mk/fortran.mk mk/cpu-bench.mk mk/level-zero.mk
include mk/docs.mk mk/lint.mk mk/threads.mk mk/fuzz.mk mk/shared.mk mk/abi.mk mk/install.mk
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
