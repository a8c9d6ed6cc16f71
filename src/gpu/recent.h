/* A list of values by text key that forgets the least recently used ones. */
#ifndef OPTGPU_GPU_RECENT_H
#define OPTGPU_GPU_RECENT_H

#include <stdbool.h>

typedef struct recent_entry recent_entry;

/* NULL if the key is not in the list. */
void *optgpu_recent_find(recent_entry **list, const char *key);

/* Copies the key. Returns false if memory ran out. */
bool optgpu_recent_add(recent_entry **list, const char *key, void *value);

/* Removes one entry beyond the `kept` most recent and returns its value, or NULL if there is none. */
void *optgpu_recent_evict(recent_entry **list, int kept);

#endif
