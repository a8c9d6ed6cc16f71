/* A file holds a header, the key and the binary, and is named by the key's hash. */
#include "gpu/disk_cache.h"

#include "core/hash.h"
#include "gpu/disk_cache_limit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t key_bytes;
    uint64_t binary_bytes;
    uint64_t binary_hash;
} file_header;

static bool path_for(const char *key, char path[PATH_MAX]) {
    /* The XDG specification has relative folders ignored. */
    const char *xdg = secure_getenv("XDG_CACHE_HOME");
    const bool has_xdg = xdg && *xdg == '/';
    const char *base = has_xdg ? xdg : secure_getenv("HOME");
    return base && *base == '/' &&
           snprintf(path, PATH_MAX, "%s%s/optgpu/%016" PRIx64 ".kernel", base, has_xdg ? "" : "/.cache",
                    hash_bytes(HASH_START, key, strlen(key))) < PATH_MAX;
}

static bool read_file(FILE *file, const char *key, kernel_binary *binary) {
    const size_t key_bytes = strlen(key);
    file_header header;
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || fread(&header, sizeof header, 1, file) != 1 ||
        header.key_bytes != key_bytes || (uint64_t)status.st_size <= sizeof header + key_bytes ||
        header.binary_bytes != (uint64_t)status.st_size - sizeof header - key_bytes)
        return false;
    char *contents = malloc(key_bytes + header.binary_bytes);
    if (!contents || fread(contents, key_bytes + header.binary_bytes, 1, file) != 1 ||
        memcmp(contents, key, key_bytes) != 0 ||
        hash_bytes(HASH_START, contents + key_bytes, header.binary_bytes) != header.binary_hash) {
        free(contents);
        return false;
    }
    *binary =
        (kernel_binary){memmove(contents, contents + key_bytes, header.binary_bytes), header.binary_bytes};
    return true;
}

bool optgpu_disk_cache_read(const char *key, kernel_binary *binary) {
    char path[PATH_MAX];
    FILE *file = path_for(key, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    const bool found = read_file(file, key, binary);
    /* The files that have gone unused for longest are the first to be removed. */
    if (found)
        futimens(fileno(file), NULL);
    fclose(file);
    return found;
}

static void make_parent_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool write_all(int file, const void *bytes, size_t size) {
    return write(file, bytes, size) == (ssize_t)size;
}

void optgpu_disk_cache_write(const char *key, const kernel_binary *binary) {
    char path[PATH_MAX], temporary[PATH_MAX + sizeof ".XXXXXX"];
    if (!path_for(key, path))
        return;
    make_parent_folders(path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    const file_header header = {strlen(key), binary->size, hash_bytes(HASH_START, binary->bytes, binary->size)};
    const bool written = write_all(file, &header, sizeof header) && write_all(file, key, header.key_bytes) &&
                         write_all(file, binary->bytes, binary->size);
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
    *strrchr(path, '/') = '\0';
    optgpu_limit_disk_cache(path);
}
