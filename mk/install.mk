# install, uninstall, dist and their test.

PREFIX ?= /usr/local
LIBDIR ?= lib

# sudo changes PATH and the environment, so under it this Makefile may find other compilers, and no CUDA or MPI.
# `make` therefore lists what it built, and `make install` copies that unless a source or a setting has changed.
PARTS := $(BUILD)/parts
SETTING_NAMES := CC CPPFLAGS CFLAGS LDFLAGS WERROR CUDA CUDA_HOME LEVEL_ZERO DISPATCH MPI MPICC FORTRAN FC FFLAGS
GIVEN_SETTINGS := $(foreach name,$(SETTING_NAMES),$(if $(filter command environment,$(origin $(name))), \
    $(name)=$(subst $() ,+,$($(name)))))
names_of = $(foreach setting,$(1),$(firstword $(subst =, ,$(setting))))
NOT_REPEATED = $(filter-out $(call names_of,$(GIVEN_SETTINGS)),$(call names_of,$(file < $(PARTS).settings)))
CHANGES = $(if $(wildcard $(PARTS)),$(filter-out $(file < $(PARTS).settings),$(GIVEN_SETTINGS)) \
    $(shell find Makefile mk include src tools $(CONFIGURATION) -newer $(PARTS)),all)

PRODUCTS := $(LIBRARY) $(SHARED_LIBRARIES) $(if $(WITH_MPI),$(MPI_LIBRARY)) $(if $(WITH_FIT_PROGRAM),$(FIT_PROGRAM)) \
            $(if $(WITH_FORTRAN),$(FORTRAN_LIBRARY) $(FORTRAN_MODULES)) $(FORTRAN_SOURCES)
NOT_BUILT := $(if $(CUDA_ROOT),,CUDA) $(if $(WITH_LEVEL_ZERO),,Level-Zero) $(if $(WITH_MPI),,MPI) \
             $(if $(WITH_FORTRAN),,Fortran) $(if $(WITH_FIT_PROGRAM),,optgpu-fit)
RPATH_FLAG := -Wl,-rpath
SEARCH_FLAGS := $(filter -L% $(RPATH_FLAG)%,$(LDFLAGS))

.PHONY: install uninstall dist test-install
all: $(PARTS)

$(PARTS): $(PRODUCTS) always
	@echo $(call quoted,$(GIVEN_SETTINGS)) > $@.settings
	@printf '%s\n' $(call quoted,version $(VERSION)) $(call quoted,products $(strip $(PRODUCTS:$(BUILD)/%=%))) \
	    $(call quoted,not-built $(strip $(NOT_BUILT))) $(call quoted,libs $(strip $(SEARCH_FLAGS) $(LIBS))) \
	    $(call quoted,mpi-includes $(filter -I%,$(MPI_COMMAND))) $(call quoted,mpi-libs $(MPI_LIBS)) > $@

INSTALLER = PREFIX=$(call quoted,$(PREFIX)) LIBDIR=$(call quoted,$(LIBDIR)) DESTDIR=$(call quoted,$(DESTDIR)) \
            RPATH=$(call quoted,$(RPATH)) mk/install.sh

ifneq ($(filter install,$(MAKECMDGOALS)),)
# A bad folder is refused before the build, not after it.
FOLDER_FAULT := $(shell $(INSTALLER) check 2>&1)
$(if $(FOLDER_FAULT),$(error $(FOLDER_FAULT)))
ifneq ($(MAKECMDGOALS),install)
install: all
else ifneq ($(strip $(CHANGES)),)
$(if $(SUDO_USER),$(error $(BUILD)/ is not up to date, and sudo might build it with other settings; run `make` first))
$(if $(NOT_REPEATED),$(error $(BUILD)/ is not up to date, and was built with $(NOT_REPEATED); \
    give the same again, or run `make` first))
install: all
endif
endif

install:
	@$(INSTALLER) install $(PARTS)

uninstall:
	@$(INSTALLER) uninstall

dist:
	@mk/dist.sh optgpu-$(VERSION) $(BUILD)

test-install: all
	@BUILD=$(BUILD) tests/install/run
