#include "gpu/recent.h"

#include <stdlib.h>
#include <string.h>

struct recent_entry {
    recent_entry *older;
    void *value;
    char key[];
};

void *optgpu_recent_find(recent_entry **list, const char *key) {
    for (recent_entry **link = list; *link; link = &(*link)->older) {
        recent_entry *entry = *link;
        if (strcmp(entry->key, key) == 0) {
            *link = entry->older;
            entry->older = *list;
            *list = entry;
            return entry->value;
        }
    }
    return NULL;
}

bool optgpu_recent_add(recent_entry **list, const char *key, void *value) {
    const size_t key_bytes = strlen(key) + 1;
    recent_entry *entry = malloc(sizeof *entry + key_bytes);
    if (!entry)
        return false;
    entry->older = *list;
    entry->value = value;
    memcpy(entry->key, key, key_bytes);
    *list = entry;
    return true;
}

void *optgpu_recent_evict(recent_entry **list, int kept) {
    for (; *list && kept > 0; kept--)
        list = &(*list)->older;
    recent_entry *entry = *list;
    if (!entry)
        return NULL;
    void *value = entry->value;
    *list = entry->older;
    free(entry);
    return value;
}
