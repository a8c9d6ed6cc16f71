/* Where the entries of a system lie: the upper triangle of an (n + 1)-square matrix, packed by columns. */
#ifndef OPTGPU_LINALG_KERNEL_PACKED_LAYOUT_H
#define OPTGPU_LINALG_KERNEL_PACKED_LAYOUT_H

#define AT(row, column) ((column) * ((column) + 1) / 2 + (row))
#define SYSTEM_SIZE(n) AT(0, (n) + 1)

#endif
