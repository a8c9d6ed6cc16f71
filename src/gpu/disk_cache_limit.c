#include "gpu/disk_cache_limit.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASH_DIGITS = 16, NAME_BYTES = HASH_DIGITS + sizeof ".kernel.XXXXXX" };

typedef struct {
    char name[NAME_BYTES];
    int64_t bytes;
    time_t last_use;
} cache_file;

typedef struct {
    cache_file *files;
    size_t count, room;
    int64_t bytes;
} file_list;

/* This includes what a writer that was killed left behind. */
static bool is_kernel(const char *name) {
    return strlen(name) < NAME_BYTES && strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strncmp(name + HASH_DIGITS, ".kernel", strlen(".kernel")) == 0;
}

static bool add_file(file_list *list, const char *name, const struct stat *status) {
    if (list->count == list->room) {
        list->room = 2 * list->room + 64;
        cache_file *grown = reallocarray(list->files, list->room, sizeof *grown);
        if (!grown)
            return false;
        list->files = grown;
    }
    cache_file *added = &list->files[list->count++];
    *added = (cache_file){.bytes = status->st_size, .last_use = status->st_mtime};
    memcpy(added->name, name, strlen(name) + 1);
    list->bytes += added->bytes;
    return true;
}

static bool list_kernels(DIR *folder, file_list *list) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (is_kernel(entry->d_name) &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !add_file(list, entry->d_name, &status))
            return false;
    }
    return true;
}

static int oldest_first(const void *a, const void *b) {
    const time_t first = ((const cache_file *)a)->last_use, second = ((const cache_file *)b)->last_use;
    return (first > second) - (first < second);
}

void optgpu_limit_disk_cache(const char *folder) {
    DIR *opened = opendir(folder);
    if (!opened)
        return;
    file_list list = {0};
    if (list_kernels(opened, &list) && list.bytes > DISK_CACHE_BYTES) {
        qsort(list.files, list.count, sizeof *list.files, oldest_first);
        for (size_t i = 0; i < list.count && list.bytes > DISK_CACHE_BYTES; i++) {
            unlinkat(dirfd(opened), list.files[i].name, 0);
            list.bytes -= list.files[i].bytes;
        }
    }
    free(list.files);
    closedir(opened);
}
