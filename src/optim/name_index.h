/* Finding one of a model's names. A formula may have thousands, and the caller binds each. */
#ifndef OPTGPU_OPTIM_NAME_INDEX_H
#define OPTGPU_OPTIM_NAME_INDEX_H

/* The places in `names` in the order of their texts, for the caller to free; NULL without memory. */
int *optgpu_order_names(const char *const *names, int count);

/* The place of `name`, or -1. */
int optgpu_find_name(const char *const *names, const int *order, int count, const char *name);

#endif
