/* One array argument of a BLAS call: a batch of matrices with guard values around and between them. */
#ifndef TESTS_OPERAND_H
#define TESTS_OPERAND_H

#include "support/harness.h"

/* PACKED and PADDED start on a 256-byte boundary, and PADDED keeps each line aligned. SHIFTED is PACKED from an
 * odd element on. RAGGED also has an odd leading dimension. */
typedef enum { PACKED, PADDED, SHIFTED, RAGGED, SPACING_COUNT } spacing;

/* Sums of the products of QUARTERS are exact in fp32, even very long ones. */
typedef enum { RANDOM_VALUES, QUARTERS, ALL_NAN } contents;

typedef struct {
    int64_t rows, columns;
    contents contents;
    const double *values; /* unless NULL, they replace the contents, one column after another */
    bool on_device;
    int64_t ld, offset; /* set by operand_create */
} matrix;

typedef struct {
    int64_t ld, stride; /* 0 leaves them to the spacing; a vector's ld is its increment */
    bool shared;        /* the stride is 0 */
    bool absent;        /* the pointers are NULL */
    double poison;      /* unless 0, the first and last element of the middle item */

    optgpu_type type;
    bool by_rows, is_output;
    int64_t count;
    matrix *items;

    void *first; /* item 0 */
    int64_t bytes;
    char *original, *host, *device, *fetched;
} operand;

/* Zeroed host memory, and a copy on the host or the test's device. Both last until release_arrays. */
void *host_array(int64_t bytes);
void *placed_copy(const void *from, int64_t bytes, bool on_device);
void release_arrays(void);

/* Lays out, fills and places the items. The first two groups of fields are set beforehand. */
void operand_create(operand *x, spacing spaced, uint64_t *seed);

void *operand_pointer(const operand *x, int64_t item);

/* An item's original values, one row or one column after another. */
void operand_gather(const operand *x, int64_t item, bool by_rows, double *values);

/* After a call: fetch, take each element that it should have written, then see that nothing else changed. */
void operand_fetch(operand *x);
double operand_take(operand *x, int64_t item, int64_t row, int64_t column);
bool operand_is_unchanged(const operand *x);

#endif
