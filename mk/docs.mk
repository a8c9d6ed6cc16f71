# The manual: the compilers that the `docs` suite gives its code to.

TOOLCHAINS := $(BUILD)/tests/docs/toolchains
$(TEST_RUNNER): | $(TOOLCHAINS)

# A reader has no -D_GNU_SOURCE and need not declare functions twice. A fragment may hide names that surround it.
MANUAL_CC = $(CC) -std=c11 -Iinclude $(WARNINGS) -Wno-missing-prototypes -Wno-shadow -Werror $(CFLAGS)

# Each line is "name: compiler | libraries".
$(TOOLCHAINS): always
	@mkdir -p $(@D) && { \
	    echo 'c: $(MANUAL_CC) | $(LDFLAGS) $(LIBRARY) $(LIBS)'; \
	    $(if $(WITH_MPI),echo 'c and MPI: $(MANUAL_CC) $(MPI_INCLUDES) | $(LDFLAGS) $(MPI_LIBRARY) $(LIBRARY) $(MPI_LIBS) $(LIBS)';) \
	} > $@
