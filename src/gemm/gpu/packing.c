#include "gemm/gpu/packing.h"

host_matrices optgpu_describe_matrices(const operand *from, matrix_shape shape, int64_t bytes, int64_t count,
                                       int part) {
    if (!from->base || from->on_device)
        return (host_matrices){0};
    host_matrices host = {.base = from->base,
                          .column_bytes = shape.rows * bytes,
                          .columns = shape.columns,
                          .items = from->stride == 0 ? 1 : count,
                          .column_step = shape.columns > 1 ? from->ld * bytes : shape.rows * bytes,
                          .item_step = count > 1 ? from->stride * bytes : 0,
                          .element_bytes = bytes,
                          .is_upper = part == PART_UPPER,
                          .is_lower = part == PART_LOWER};
    /* What has no gaps is copied in one piece. */
    if (part == PART_WHOLE && host.column_step == host.column_bytes) {
        host.column_bytes *= host.columns;
        host.columns = 1;
        if (host.item_step == host.column_bytes) {
            host.column_bytes *= host.items;
            host.items = 1;
        }
    }
    return host;
}

host_matrices optgpu_host_matrices(const product *p, int which) {
    return optgpu_describe_matrices(&p->operands[which], optgpu_operand_shape(p, which),
                                    element_bytes(p, which), p->count,
                                    which == OPERAND_C && p->is_symmetric ? p->part : PART_WHOLE);
}

void optgpu_point_to_packed(operand *moved, matrix_shape shape, char *device) {
    moved->base = device;
    moved->ld = shape.rows;
    moved->stride = moved->stride == 0 ? 0 : shape.rows * shape.columns;
    moved->on_device = true;
}
