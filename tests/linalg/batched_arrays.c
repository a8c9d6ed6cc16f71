#include "linalg/batched_arrays.h"

enum { GUARD_BYTES = 24, MOST_DEVICE_ARRAYS = 64 };

static void *device_arrays[MOST_DEVICE_ARRAYS];
static int device_array_count;

item_array new_items(const batch_case *c, array_kind kind, int rows, int columns) {
    item_array x = {.kind = kind,
                    .rows = rows,
                    .columns = columns,
                    .count = c->count,
                    .by_rows = kind == REAL_MATRICES && c->layout == OPTGPU_ROW_MAJOR,
                    .on_device =
                        c->placed == ALL_ON_DEVICE || (c->placed == ON_BOTH && (int)kind % 2 == c->n % 2),
                    .element_bytes = kind == STATUSES        ? 4
                                     : kind == PIVOT_VECTORS ? 8
                                                             : type_bytes(c->type)};
    const bool has_gaps = c->has_gaps && kind != STATUSES;
    x.ld = larger(x.by_rows ? columns : rows, 1) + (has_gaps ? 1 : 0);
    x.stride = x.ld * (x.by_rows ? rows : columns) + (has_gaps ? 3 : 0);
    x.bytes = x.stride * x.count * x.element_bytes + 2 * GUARD_BYTES;
    x.now = memset(test_memory(x.bytes), 0xff, (size_t)x.bytes);
    x.before = test_memory(x.bytes);
    return x;
}

/* -1 is a status, so they start as another value. */
item_array new_statuses(const batch_case *c) {
    item_array info = new_items(c, STATUSES, 1, 1);
    memset(info.now, 0x77, (size_t)info.bytes);
    return info;
}

void release_batch_arrays(void) {
    while (device_array_count > 0)
        REQUIRE_OK(optgpu_free(test_context(), device_arrays[--device_array_count]));
}

static int64_t offset_of(const item_array *x, int item, int row, int column) {
    return GUARD_BYTES +
           (item * x->stride + (x->by_rows ? column + row * x->ld : row + column * x->ld)) * x->element_bytes;
}

double *new_values(int rows, int columns) { return TEST_ARRAY(double, rows *columns); }

void set_item(item_array *x, int item, const double *values) {
    for (int i = 0; i < x->rows * x->columns; i++) {
        void *to = x->now + offset_of(x, item, i % x->rows, i / x->rows);
        if (x->kind == PIVOT_VECTORS)
            *(int64_t *)to = (int64_t)values[i];
        else if (x->element_bytes == 8)
            *(double *)to = values[i];
        else
            *(float *)to = (float)values[i];
    }
}

double *item_values(const item_array *x, int item) {
    double *values = new_values(x->rows, x->columns);
    for (int i = 0; i < x->rows * x->columns; i++) {
        const void *from = x->now + offset_of(x, item, i % x->rows, i / x->rows);
        values[i] = x->kind == PIVOT_VECTORS ? (double)*(const int64_t *)from
                    : x->element_bytes == 8  ? *(const double *)from
                                             : (double)*(const float *)from;
    }
    return values;
}

int status_of(const item_array *info, int item) {
    return *(const int32_t *)(const void *)(info->now + offset_of(info, item, 0, 0));
}

void *place_items(item_array *x) {
    memcpy(x->before, x->now, (size_t)x->bytes);
    if (!x->on_device)
        return x->now + GUARD_BYTES;
    if (!x->placed) {
        REQUIRE(device_array_count < MOST_DEVICE_ARRAYS);
        REQUIRE_OK(optgpu_malloc(test_context(), x->bytes, &device_arrays[device_array_count]));
        x->placed = device_arrays[device_array_count++];
    }
    REQUIRE_OK(optgpu_copy(test_context(), x->placed, x->now, x->bytes));
    return x->placed + GUARD_BYTES;
}

void fetch_items(item_array *x) {
    if (x->on_device)
        REQUIRE_OK(optgpu_copy(test_context(), x->now, x->placed, x->bytes));
    const int lines = x->by_rows ? x->rows : x->columns, length = x->by_rows ? x->columns : x->rows;
    bool is_intact = true;
    int64_t gap = 0;
    for (int item = 0; item < x->count; item++) {
        for (int line = 0; line < lines; line++) {
            const int64_t start = offset_of(x, item, x->by_rows ? line : 0, x->by_rows ? 0 : line);
            is_intact &= memcmp(x->now + gap, x->before + gap, (size_t)(start - gap)) == 0;
            gap = start + length * x->element_bytes;
        }
    }
    CHECK_THAT(is_intact && memcmp(x->now + gap, x->before + gap, (size_t)(x->bytes - gap)) == 0,
               "a gap of an array of %d x %d was written", x->rows, x->columns);
}

bool entry_is_unchanged(const item_array *x, int item, int row, int column) {
    const int64_t offset = offset_of(x, item, row, column);
    return memcmp(x->now + offset, x->before + offset, (size_t)x->element_bytes) == 0;
}

bool item_is_unchanged(const item_array *x, int item) {
    bool is_unchanged = true;
    for (int i = 0; i < x->rows * x->columns; i++)
        is_unchanged &= entry_is_unchanged(x, item, i % x->rows, i / x->rows);
    return is_unchanged;
}

bool have_same_bits(const item_array *x, int item, const item_array *y, int other) {
    return memcmp(x->now + offset_of(x, item, 0, 0), y->now + offset_of(y, other, 0, 0),
                  (size_t)(x->stride * x->element_bytes)) == 0;
}

double rounding_of(const batch_case *c) { return c->type == OPTGPU_F64 ? 0x1p-53 : 0x1p-24; }

const char *describe_item(const batch_case *c, int item) {
    return test_format("item %d of %d, %d x %d, %s, %s-major, variant %d", item, c->count, c->m, c->n,
                       type_name(c->type), c->layout == OPTGPU_ROW_MAJOR ? "row" : "column", c->variant);
}

void check_ratio(const batch_case *c, int item, double ratio, const char *what, const char *file, int line) {
    record(ratio < WORST_RATIO, file, line, "%s: %s is %g", ratio < WORST_RATIO ? "" : describe_item(c, item),
           what, ratio);
}
