/* The products of each column of a tile with each other, packed as in linalg/kernel/packed.h. */
#ifndef OPTGPU_OPTIM_CPU_PRODUCTS_H
#define OPTGPU_OPTIM_CPU_PRODUCTS_H

#include "model/machine.h"

#define add_products VARIANT(optgpu_add_products)
#define add_lane_products VARIANT(optgpu_add_lane_products)

/* Lanes are points. Each of the `width` columns has `count` of them, which is a multiple of LANES. */
void add_products(int width, const tile_view *columns, int count, double *totals);

/* Lanes are fits, and `sums` has LANES reals for each product. */
void add_lane_products(int width, const tile_view *columns, int rows, real *sums);

#endif
