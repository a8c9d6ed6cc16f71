# The libFuzzer targets of tests/fuzz/. They are built apart from the library, by clang with its sanitizers.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZERS := formula table
FUZZ_SOURCE_FLAGS := -Itools -DREAL_BITS=64 -DVARIANT_ISA=baseline
FUZZ_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude -Isrc -Itests -Iexamples/optim $(FUZZ_SOURCE_FLAGS) $(WARNINGS) \
              -Wno-pass-failed -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

tidy/tests/fuzz/%: TEST_FLAGS += $(FUZZ_SOURCE_FLAGS)

$(BUILD)/fuzz/formula: FUZZ_EXTRAS := -fopenmp -lm
$(BUILD)/fuzz/formula: tests/fuzz/kernel_text.c tests/fuzz/values.c src/core/error.c src/core/traps.c \
    $(wildcard src/model/*.[ch] src/core/*.h tests/support/reference.[ch])
$(BUILD)/fuzz/table: FUZZ_EXTRAS = $(TOOL_INCLUDES) -lcsv $(shell pkg-config --libs glib-2.0) -lm
$(BUILD)/fuzz/table: $(patsubst %,tools/%.c,table rows layout records columns numbers message) $(wildcard tools/*.h)

$(FUZZERS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: tests/fuzz/%.c tests/fuzz/failure.c $(wildcard tests/fuzz/*.h)
	@mkdir -p $@.corpus && echo "CC $<"
	@$(FUZZ_CC) $(FUZZ_FLAGS) $(filter %.c,$^) $(FUZZ_EXTRAS) -o $@

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

# GLib's own allocator would hide its objects from AddressSanitizer.
$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -print_final_stats=1 \
	    -dict=tests/fuzz/$*.dict -artifact_prefix=$<- $(FUZZ_OPTIONS) $<.corpus tests/fuzz/seeds/$*
