# clang-format and clang-tidy, on the tests too, and the direction of the #include lines.

C_FILES = $(sort $(shell find include src tools tests examples bench -name '*.[ch]'))
TIDY_SOURCES = $(filter-out $(LEFT_OUT),$(filter %.c,$(C_FILES)))

.PHONY: lint format check-format check-dependencies
lint: check-format check-dependencies $(TIDY_SOURCES:%=tidy/%)

format:
	@clang-format -i $(C_FILES)

check-format:
	@clang-format --dry-run --Werror $(C_FILES)

check-dependencies:
	@awk -f mk/check-dependencies.awk $(filter-out tests/%,$(C_FILES))

# The analyzer's budget for one function. Nested loops exhaust any budget, so it sets lint's time.
# clang's default is 225000.
ANALYZER_NODES ?= 25000

tidy/%: always
	@clang-tidy --quiet $* -- $(TEST_FLAGS) $(TOOL_INCLUDES) $(MPI_INCLUDES) \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) \
	    $(if $(filter %.variant.c,$*),-DREAL_BITS=32 -DVARIANT_ISA=baseline)
