#include "support/operand.h"

#include "core/half.h"
#include "random.h"

enum { ALIGNMENT = 256, LINE_ALIGNMENT = 16, GUARD_ELEMENTS = 256, MOST_ARRAYS = 96 };

/* A NaN spoils the result that reads it. Around an output it would hide a stray update. */
enum { NAN_BYTE = 0xff, FINITE_BYTE = 0x5a };

static struct {
    void *memory;
    bool on_device;
} arrays[MOST_ARRAYS];
static int array_count;

static void *new_array(int64_t bytes, bool on_device) {
    REQUIRE(array_count < MOST_ARRAYS);
    void *memory = NULL;
    if (on_device)
        REQUIRE_OK(optgpu_malloc(test_context(), larger(bytes, 1), &memory));
    else
        REQUIRE(posix_memalign(&memory, ALIGNMENT, (size_t)larger(bytes, 1)) == 0);
    arrays[array_count].on_device = on_device;
    return arrays[array_count++].memory = memory;
}

void *host_array(int64_t bytes) { return memset(new_array(bytes, false), 0, (size_t)bytes); }

void *placed_copy(const void *from, int64_t bytes, bool on_device) {
    void *copy = new_array(bytes, on_device);
    if (!on_device)
        return memcpy(copy, from, (size_t)bytes);
    REQUIRE_OK(optgpu_copy(test_context(), copy, from, bytes));
    return copy;
}

void release_arrays(void) {
    while (array_count > 0) {
        if (arrays[--array_count].on_device)
            REQUIRE_OK(optgpu_free(test_context(), arrays[array_count].memory));
        else
            free(arrays[array_count].memory);
    }
}

static double load(optgpu_type type, const void *array, int64_t i) {
    switch (type) {
    case OPTGPU_F64:
        return ((const double *)array)[i];
    case OPTGPU_F16:
        return (double)widen_f16(((const uint16_t *)array)[i]);
    case OPTGPU_BF16:
        return (double)widen_bf16(((const uint16_t *)array)[i]);
    case OPTGPU_I8:
        return ((const int8_t *)array)[i];
    case OPTGPU_I32:
        return ((const int32_t *)array)[i];
    default:
        return (double)((const float *)array)[i];
    }
}

/* Integers span a range that is wider than a float's mantissa in the result, and have no NaN. */
static void store(optgpu_type type, void *array, int64_t i, double value) {
    if (type == OPTGPU_F64)
        ((double *)array)[i] = value;
    else if (type == OPTGPU_I8)
        ((int8_t *)array)[i] = (int8_t)(isfinite(value) ? floor(value * 128) : INT8_MIN);
    else if (type == OPTGPU_I32)
        ((int32_t *)array)[i] = (int32_t)(isfinite(value) ? value * 0x1p27 : INT32_MIN);
    else if (type_bytes(type) == 2)
        ((uint16_t *)array)[i] = type == OPTGPU_F16 ? narrow_f16((float)value) : narrow_bf16((float)value);
    else
        ((float *)array)[i] = (float)value;
}

static int64_t index_of(const operand *x, const matrix *item, int64_t row, int64_t column) {
    const int64_t line = x->by_rows ? row : column, start = item->ld < 0 ? item->rows - 1 : 0;
    return item->offset + (line - start) * item->ld + (x->by_rows ? column : row);
}

/* Returns the number of elements, with the guards. */
static int64_t lay_out(operand *x, spacing spaced) {
    int64_t offset = GUARD_ELEMENTS + (spaced == SHIFTED || spaced == RAGGED), end = offset, stride = 0;
    for (matrix *item = x->items; item < x->items + x->count; item++, offset += stride) {
        const int64_t lines = x->by_rows ? item->rows : item->columns;
        const int64_t length = larger(1, x->by_rows ? item->columns : item->rows);
        item->offset = offset;
        item->ld = x->ld              ? x->ld
                   : spaced == PADDED ? round_up(length + 1, LINE_ALIGNMENT)
                   : spaced == RAGGED ? (length + 1) | 1
                                      : length;
        const int64_t extent = larger(0, lines - 1) * llabs(item->ld) + length;
        stride = x->shared          ? 0
                 : x->stride        ? x->stride
                 : spaced == PADDED ? round_up(extent + 1, LINE_ALIGNMENT)
                                    : extent + (spaced == RAGGED);
        end = larger(end, offset + extent);
    }
    x->ld = x->items[0].ld;
    x->stride = stride;
    return end + GUARD_ELEMENTS;
}

static void fill(operand *x, const matrix *item, uint64_t *seed) {
    for (int64_t row = 0; row < item->rows; row++)
        for (int64_t column = 0; column < item->columns; column++)
            store(x->type, x->original, index_of(x, item, row, column),
                  item->values                 ? item->values[column * item->rows + row]
                  : item->contents == ALL_NAN  ? (double)NAN
                  : item->contents == QUARTERS ? (double)(random_bits(seed) % 9) / 4 - 1
                                               : random_between(seed, -1, 1));
}

void operand_create(operand *x, spacing spaced, uint64_t *seed) {
    x->bytes = lay_out(x, spaced) * type_bytes(x->type);
    x->original = memset(new_array(x->bytes, false), x->is_output ? FINITE_BYTE : NAN_BYTE, (size_t)x->bytes);
    for (int64_t i = 0; i < (x->shared ? 1 : x->count); i++)
        fill(x, &x->items[i], seed);
    const matrix *middle = &x->items[x->count / 2];
    if (x->poison != 0 && middle->rows * middle->columns > 0) {
        store(x->type, x->original, index_of(x, middle, 0, 0), x->poison);
        store(x->type, x->original, index_of(x, middle, middle->rows - 1, middle->columns - 1), x->poison);
    }
    for (int64_t i = 0; i < x->count; i++) {
        char **copy = x->items[i].on_device ? &x->device : &x->host;
        if (!*copy)
            *copy = placed_copy(x->original, x->bytes, x->items[i].on_device);
    }
    x->first = operand_pointer(x, 0);
}

void *operand_pointer(const operand *x, int64_t item) {
    const matrix *chosen = &x->items[item];
    return x->absent ? NULL : (chosen->on_device ? x->device : x->host) + chosen->offset * type_bytes(x->type);
}

void operand_gather(const operand *x, int64_t item, bool by_rows, double *values) {
    const matrix chosen = x->items[item];
    for (int64_t row = 0; row < chosen.rows; row++)
        for (int64_t column = 0; column < chosen.columns; column++)
            values[by_rows ? row * chosen.columns + column : column * chosen.rows + row] =
                load(x->type, x->original, index_of(x, &chosen, row, column));
}

void operand_fetch(operand *x) {
    if (x->device) {
        x->fetched = new_array(x->bytes, false);
        REQUIRE_OK(optgpu_copy(test_context(), x->fetched, x->device, x->bytes));
    }
}

double operand_take(operand *x, int64_t item, int64_t row, int64_t column) {
    char *written = x->items[item].on_device ? x->fetched : x->host;
    const int64_t i = index_of(x, &x->items[item], row, column), bytes = type_bytes(x->type);
    const double value = load(x->type, written, i);
    memcpy(written + i * bytes, x->original + i * bytes, (size_t)bytes);
    return value;
}

bool operand_is_unchanged(const operand *x) {
    return (!x->host || memcmp(x->host, x->original, (size_t)x->bytes) == 0) &&
           (!x->fetched || memcmp(x->fetched, x->original, (size_t)x->bytes) == 0);
}
