#include "gemm/gpu/packing.h"

#include <string.h>

host_matrices optgpu_host_matrices(const product *p, int which) {
    const operand *from = &p->operands[which];
    const matrix_shape shape = optgpu_operand_shape(p, which);
    const int64_t bytes = element_bytes(p, which);
    if (!from->base || from->on_device)
        return (host_matrices){0};
    host_matrices host = {.base = from->base,
                          .column_bytes = shape.rows * bytes,
                          .columns = shape.columns,
                          .items = from->stride == 0 ? 1 : p->count,
                          .column_step = shape.columns > 1 ? from->ld * bytes : shape.rows * bytes,
                          .item_step = p->count > 1 ? from->stride * bytes : 0,
                          .element_bytes = bytes,
                          .part = which == OPERAND_C && p->is_symmetric ? p->part : PART_WHOLE};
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

void optgpu_use_packed(product *p, int which, char *device) {
    operand *moved = &p->operands[which];
    const matrix_shape shape = optgpu_operand_shape(p, which);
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
