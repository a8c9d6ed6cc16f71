#include "gpu/disk_cache.h"
#include "gpu/mock_device.h"
#include "support/harness.h"

#include <glob.h>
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

TEST(an_unwritable_cache_is_harmless) {
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    gpu_session *session = open_mock_session();
    fetch_kernel(session, "nowhere to go");
    CHECK_EQUAL(mock.compilations, 1);
    optgpu_session_close(session);
    use_cache_folder("");
}
