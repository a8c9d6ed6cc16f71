#include "gemm/gpu/packing.h"

#include <string.h>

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
                          .part = part};
    /* What has no gaps is copied in one piece. */
    if (host.part == PART_WHOLE && host.column_step == host.column_bytes) {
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

void optgpu_pack_matrices(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes) {
    const host_matrices *host = user;
    const int64_t first = offset / host->column_bytes, end = offset + bytes;
    int64_t item = first / host->columns, column = first % host->columns;
    for (int64_t start = first * host->column_bytes; start < end; start += host->column_bytes) {
        const byte_range own = owned_bytes(host, column);
        const int64_t low = larger(offset - start, own.begin), high = smaller(end - start, own.end);
        if (low < high) {
            char *theirs = host->base + item * host->item_step + column * host->column_step + low;
            char *ours = pinned + (start + low - offset);
            memcpy(to_device ? ours : theirs, to_device ? theirs : ours, (size_t)(high - low));
        }
        if (++column == host->columns) {
            column = 0;
            item++;
        }
    }
}
