/* Copies a host operand to and from its packed form, in which columns and items follow without gaps. */
#ifndef OPTGPU_GEMM_GPU_PACKING_H
#define OPTGPU_GEMM_GPU_PACKING_H

#include "gemm/product.h"

typedef struct {
    char *base;
    int64_t column_bytes, columns, items;
    int64_t column_step, item_step; /* in bytes */
    int64_t element_bytes;
    int part;
} host_matrices;

/* Of no items if the operand is absent or in device memory. */
host_matrices optgpu_describe_matrices(const operand *from, matrix_shape shape, int64_t bytes, int64_t count,
                                       int part);
host_matrices optgpu_host_matrices(const product *p, int which);

static inline int64_t packed_bytes(const host_matrices *host) {
    return host->column_bytes * host->columns * host->items;
}

typedef struct {
    int64_t begin, end;
} byte_range;

/* The part of a column that is the operand's, which for a triangle is not all. */
static inline byte_range owned_bytes(const host_matrices *host, int64_t column) {
    const int64_t diagonal = column * host->element_bytes;
    return (byte_range){host->part == PART_LOWER ? diagonal : 0,
                        host->part == PART_UPPER ? diagonal + host->element_bytes : host->column_bytes};
}

/* Points an operand to its packed form. */
void optgpu_point_to_packed(operand *moved, matrix_shape shape, char *device);

static inline void optgpu_use_packed(product *p, int which, char *device) {
    optgpu_point_to_packed(&p->operands[which], optgpu_operand_shape(p, which), device);
}

/* A packer of gpu/staging.h, whose `user` is a host_matrices. */
void optgpu_pack_matrices(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes);

#endif
