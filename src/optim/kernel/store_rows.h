/* Stores a formula's values and Jacobian, a row to a thread. It follows the generated function store_row. */
#include "optim/kernel/stretch.h"

KERNEL(GROUP_THREADS) void run(const stretch_arguments arguments) {
    const stretch rows = find_stretch(&arguments);
    if (thread_in_group() >= rows.present)
        return;
    model_table tables[TABLES + 1];
    find_tables(&arguments, tables);
    const int64_t row = rows.first + thread_in_group();
    PLAIN_POINTER(real, arguments.values)
    [rows.item * arguments.rows + row] = store_row(
        tables, PLAIN_POINTER(const real, arguments.hoisted) + rows.item * HOISTED_TERMS, rows.addresses, row,
        PLAIN_POINTER(real, arguments.jacobian) + rows.item * arguments.rows * PARAMETERS + row,
        arguments.rows);
}
