# The program optgpu-fit, which sees only the public headers. The library is built without it if need be.

FIT_PROGRAM := $(BUILD)/optgpu-fit
FIT_PACKAGES := libcsv-dev libjansson-dev libglib2.0-dev pkg-config
TOOL_INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I gio-2.0 2>/dev/null))
WITH_FIT_PROGRAM := $(shell $(CC) $(CPPFLAGS) $(TOOL_INCLUDES) -E -include csv.h -include jansson.h -include gio/gio.h \
    -x c /dev/null >/dev/null 2>&1 && echo yes)
FIT_LEFT_OUT := optgpu-fit: left out; it needs $(FIT_PACKAGES), which \`make setup\` installs

programs test-programs: $(FIT_PROGRAM)
$(TEST_RUNNER): private EXTRA_LIBS += -ljansson

ifdef WITH_FIT_PROGRAM
all: $(FIT_PROGRAM)

$(BUILD)/tools/%.o: tools/%.c $(CONFIGURATION)
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) $(BASE_FLAGS) $(TOOL_INCLUDES) $(CFLAGS) -MMD -MP -c $< -o $@

$(FIT_PROGRAM): $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard tools/*.c))) $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcsv -ljansson $(shell pkg-config --libs gio-2.0) $(LIBS) -o $@
	@echo "Built $@"
else
all:
	@echo "$(FIT_LEFT_OUT)"

$(FIT_PROGRAM): always
	@echo "$(FIT_LEFT_OUT)" >&2 && false
endif
