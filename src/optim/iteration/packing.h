/* Where the entries of a system lie: the upper triangle of an (n + 1)-square matrix, packed by columns. */
#ifndef OPTGPU_OPTIM_ITERATION_PACKING_H
#define OPTGPU_OPTIM_ITERATION_PACKING_H

#define AT(row, column) ((column) * ((column) + 1) / 2 + (row))
#define SYSTEM_SIZE(n) AT(0, (n) + 1)

/* After its system, an evaluation under a robust loss holds the sum of the squares of the points' pulls. */
#define PULL(n) SYSTEM_SIZE(n)
#define EVALUATION_SIZE(n) (PULL(n) + 1)

#endif
