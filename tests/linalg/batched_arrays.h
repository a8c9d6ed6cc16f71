/* The arrays of a batched call, with NaN in their gaps, and the matrices that fill them. */
#ifndef TESTS_BATCHED_ARRAYS_H
#define TESTS_BATCHED_ARRAYS_H

#include "batched_residuals.h"
#include "linalg/batched/teams.h"
#include "support/harness.h"

enum { WORST_RATIO = 30 };

/* Enough items for a kernel compiled for their shape, and no whole number of groups. */
enum { MANY_ITEMS = FEWEST_ITEMS_TO_SPECIALISE + 5 };

typedef enum { ALL_ON_HOST, ALL_ON_DEVICE, ON_BOTH, PLACEMENT_COUNT } placement;

typedef struct {
    optgpu_type type;
    optgpu_layout layout;
    int m, n, count;
    bool has_gaps;
    placement placed;
    int variant; /* picks the letters and sizes that only some routines have */
} batch_case;

typedef enum { REAL_MATRICES, REAL_VECTORS, PIVOT_VECTORS, STATUSES } array_kind;

typedef struct {
    array_kind kind;
    int rows, columns, count;
    bool by_rows, on_device;
    int64_t element_bytes, ld, stride, bytes;
    char *now, *before; /* on the host */
    char *placed;
} item_array;

/* All its bits are set, which is NaN or -1. Arrays last until release_batch_arrays. */
item_array new_items(const batch_case *c, array_kind kind, int rows, int columns);
item_array new_statuses(const batch_case *c);
void release_batch_arrays(void);

/* An item's values are packed and column-major. */
double *new_values(int rows, int columns);
void set_item(item_array *x, int item, const double *values);
double *item_values(const item_array *x, int item);
int status_of(const item_array *info, int item);

/* `place_items` gives the pointer for a call. `fetch_items` fetches the results, and checks that the gaps are
 * intact. */
void *place_items(item_array *x);
void fetch_items(item_array *x);
bool entry_is_unchanged(const item_array *x, int item, int row, int column);
bool item_is_unchanged(const item_array *x, int item);
bool have_same_bits(const item_array *x, int item, const item_array *y, int other);

double rounding_of(const batch_case *c);
const char *describe_item(const batch_case *c, int item);

#define CHECK_ITEM(c, item, condition) \
    ((condition) ? CHECK(true) : CHECK_THAT(false, "%s: %s", describe_item(c, item), #condition))
#define CHECK_RATIO(c, item, ratio) check_ratio(c, item, ratio, #ratio, __FILE__, __LINE__)
void check_ratio(const batch_case *c, int item, double ratio, const char *what, const char *file, int line);

#endif
