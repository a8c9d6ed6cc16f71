#include "core/error.h"
#include "docs/files.h"
#include "support/harness.h"

#include <ctype.h>
#include <pthread.h>

static void *fail_in_thread(void *was_clean) {
    *(bool *)was_clean = optgpu_last_error()[0] == '\0' && optgpu_last_error_index() == -1;
    optgpu_set_error(9, "theirs");
    return NULL;
}

TEST(each_thread_has_its_own_message) {
    optgpu_set_error(3, "ours");
    pthread_t thread;
    bool was_clean = false;
    REQUIRE(pthread_create(&thread, NULL, fail_in_thread, &was_clean) == 0);
    pthread_join(thread, NULL);
    CHECK(was_clean);
    CHECK(strcmp(optgpu_last_error(), "ours") == 0);
    CHECK_EQUAL(optgpu_last_error_index(), 3);
}

TEST(a_message_may_quote_the_one_before) {
    optgpu_set_error(1, "the cause");
    optgpu_set_error(-1, "it failed: %s", optgpu_last_error());
    CHECK(strcmp(optgpu_last_error(), "it failed: the cause") == 0);
    CHECK_EQUAL(optgpu_last_error_index(), -1);
}

TEST(a_long_message_is_cut) {
    optgpu_set_error(-1, "%100000s", "");
    CHECK(strlen(optgpu_last_error()) > 1000 && strlen(optgpu_last_error()) < 100000);
}

TEST(a_bindings_message_stays_text) {
    optgpu_set_last_error("100%s of %n", 7);
    CHECK(strcmp(optgpu_last_error(), "100%s of %n") == 0);
    CHECK_EQUAL(optgpu_last_error_index(), 7);
    optgpu_set_last_error(NULL, -1);
    CHECK(optgpu_last_error()[0] == '\0');
}

TEST(each_status_is_named_as_in_the_header) {
    const char *cursor = read_text("include/optgpu/status.h");
    optgpu_set_last_error("kept", 1);
    int status = 0;
    for (const char *found; (found = next_match("OPTGPU_([A-Z_]+) = ", &cursor)); status++) {
        char *name = test_format("%s", found);
        for (char *letter = name; *letter; letter++)
            *letter = (char)(*letter == '_' ? ' ' : tolower(*letter));
        CHECK_THAT(strcmp(optgpu_status_name((optgpu_status)status), name) == 0, "%d is not %s", status, name);
    }
    CHECK(status > OPTGPU_NOT_POSITIVE_DEFINITE);
    CHECK_CONTAINS(optgpu_status_name((optgpu_status)status), "unknown");
    CHECK_CONTAINS(optgpu_last_error(), "kept");
}
