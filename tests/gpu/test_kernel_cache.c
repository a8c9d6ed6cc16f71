#include "gpu/disk_cache.h"
#include "gpu/disk_cache_limit.h"
#include "gpu/mock_device.h"
#include "support/harness.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void use_cache_folder(const char *name) {
    setenv("XDG_CACHE_HOME", test_format("%s/%s", scratch_folder(), name), 1);
}

static void fetch_kernel(gpu_session *session, const char *source) {
    void *kernel = NULL;
    REQUIRE_OK(optgpu_session_kernel(session, source, "entry", &kernel));
    CHECK(strcmp(kernel, source) == 0);
}

TEST(a_kernel_comes_from_the_nearest_cache) {
    use_cache_folder("nearest");
    gpu_session *session = open_mock_session();
    fetch_kernel(session, "wanted");
    fetch_kernel(session, "wanted");
    CHECK(mock.compilations == 1 && mock.loaded_kernels == 1);
    optgpu_session_close(session);

    session = open_mock_session();
    fetch_kernel(session, "wanted");
    CHECK(mock.compilations == 0 && session->kernels_from_disk == 0);

    /* Enough other kernels push it out of memory, but not off the disk. */
    for (int i = 0; i < 200; i++)
        fetch_kernel(session, test_format("other %d", i));
    fetch_kernel(session, "wanted");
    CHECK(mock.compilations == 200 && session->kernels_from_disk == 1 && mock.loaded_kernels < 100);
    optgpu_session_close(session);
    CHECK_EQUAL(mock.loaded_kernels, 0);
    use_cache_folder("");
}

static bool is_cached(const char *key, const char *contents) {
    kernel_binary binary = {0};
    const bool found = optgpu_disk_cache_read(key, &binary);
    CHECK(!found || (binary.size == strlen(contents) && memcmp(binary.bytes, contents, binary.size) == 0));
    free(binary.bytes);
    return found;
}

TEST(a_damaged_cache_file_is_ignored_and_replaced) {
    use_cache_folder("damaged");
    char contents[] = "machine code";
    const kernel_binary binary = {contents, strlen(contents)};
    optgpu_disk_cache_write("key", &binary);
    CHECK(is_cached("key", contents) && !is_cached("other key", contents));
    glob_t files;
    REQUIRE(glob(test_format("%s/damaged/optgpu/*", scratch_folder()), 0, NULL, &files) == 0 &&
            files.gl_pathc == 1);
    const char *path = test_format("%s", files.gl_pathv[0]);
    globfree(&files);

    for (long position = 0;; position++) {
        FILE *file = fopen(path, "r+b");
        REQUIRE(file);
        fseek(file, position, SEEK_SET);
        const int byte = fgetc(file);
        fseek(file, position, SEEK_SET);
        fputc(byte ^ 0x40, file);
        fclose(file);
        CHECK(!is_cached("key", contents));
        if (byte == EOF)
            break;
        optgpu_disk_cache_write("key", &binary);
        REQUIRE(truncate(path, position) == 0);
        CHECK(!is_cached("key", contents));
        optgpu_disk_cache_write("key", &binary);
        CHECK(is_cached("key", contents));
    }
    use_cache_folder("");
}

static size_t count_files(const char *pattern) {
    glob_t files = {0};
    glob(test_format("%s/%s", scratch_folder(), pattern), 0, NULL, &files);
    const size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

/* Each writer has a letter and a length of its own. Returns whether every read gave one writer's whole text. */
static bool share_one_key(int writer) {
    enum { ROUNDS = 200, UNIT = 5000 };
    static char text[2 * UNIT];
    const kernel_binary own = {memset(text, writer, sizeof text), (size_t)writer * UNIT};
    bool is_whole = true;
    for (int round = 0; round < ROUNDS && is_whole; round++) {
        kernel_binary found = {0};
        optgpu_disk_cache_write("shared", &own);
        is_whole = optgpu_disk_cache_read("shared", &found) && found.size == (size_t)found.bytes[0] * UNIT &&
                   memcmp(found.bytes, found.bytes + 1, found.size - 1) == 0;
        free(found.bytes);
    }
    return is_whole;
}

TEST(two_processes_may_share_the_cache) {
    use_cache_folder("shared/by/two");
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0)
        _exit(!share_one_key(1));
    CHECK(share_one_key(2));
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_EQUAL(count_files("shared/by/two/optgpu/*"), 1);
    use_cache_folder("");
}

static void set_age(const char *path, time_t seconds_since_1970) {
    const struct timespec times[] = {{seconds_since_1970, 0}, {seconds_since_1970, 0}};
    REQUIRE(utimensat(AT_FDCWD, path, times, 0) == 0);
}

/* It is sparse, so it takes no room. */
static const char *add_old_file(const char *name, int64_t bytes, time_t seconds_since_1970) {
    const char *path = test_format("%s/bounded/optgpu/%s", scratch_folder(), name);
    const int file = creat(path, S_IRUSR | S_IWUSR);
    REQUIRE(file >= 0 && ftruncate(file, bytes) == 0 && close(file) == 0);
    set_age(path, seconds_since_1970);
    return path;
}

TEST(a_full_cache_loses_the_kernels_that_were_used_least_recently) {
    use_cache_folder("bounded");
    char contents[] = "machine code";
    const kernel_binary binary = {contents, strlen(contents)};
    optgpu_disk_cache_write("old but used", &binary);
    glob_t files;
    REQUIRE(glob(test_format("%s/bounded/optgpu/*", scratch_folder()), 0, NULL, &files) == 0);
    set_age(files.gl_pathv[0], 1);
    globfree(&files);
    CHECK(is_cached("old but used", contents));

    const char *foreign = add_old_file("notes.txt", DISK_CACHE_BYTES, 2);
    const char *abandoned = add_old_file("000000000000000a.kernel.Ab12Cd", DISK_CACHE_BYTES / 3, 3);
    const char *older = add_old_file("000000000000000b.kernel", DISK_CACHE_BYTES / 3, 4);
    optgpu_disk_cache_write("new", &binary);
    CHECK_EQUAL(count_files("bounded/optgpu/*"), 5);
    const char *newer = add_old_file("000000000000000c.kernel", 3 * DISK_CACHE_BYTES / 4, 5);
    optgpu_disk_cache_write("new", &binary);
    CHECK(access(abandoned, F_OK) != 0 && access(older, F_OK) != 0);
    CHECK(access(foreign, F_OK) == 0 && access(newer, F_OK) == 0);
    CHECK(is_cached("old but used", contents) && is_cached("new", contents));
    use_cache_folder("");
}

TEST(an_unwritable_cache_is_harmless) {
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    gpu_session *session = open_mock_session();
    fetch_kernel(session, "nowhere to go");
    CHECK_EQUAL(mock.compilations, 1);
    optgpu_session_close(session);
    use_cache_folder("");
}
