#include "linalg/move.h"

#include "gpu/staging.h"
#include "linalg/cpu/sweeps.h"
#include "linalg/gpu/sweeps.h"

static bool is_plain(move_options options) { return !options.row_order && !options.factors; }

static bool is_packed(dense a) { return as_stored(a).ld == as_stored(a).rows || as_stored(a).columns == 1; }

static dense new_in_layout_of(linalg_work *work, dense a, optgpu_type type, bool on_device) {
    const dense stored = as_stored(a);
    const dense room =
        optgpu_new_like(work, (dense){.type = type, .on_device = on_device}, stored.rows, stored.columns);
    return a.by_rows ? transposed(room) : room;
}

/* Whether a transfer can leave out the elements that are not stored. */
static bool is_transferable(dense host) {
    return host.form == AS_WHOLE ||
           (host.rows == host.columns && (host.form == AS_UPPER || host.form == AS_LOWER));
}

/* Whether the device's matrix is the host's, packed. */
static bool is_image_of(dense device, dense host) {
    return device.form == AS_WHOLE && is_packed(device) && device.type == host.type &&
           (device.by_rows == host.by_rows || shorter_side(host) == 1);
}

static void transfer(linalg_work *work, dense device, dense host, bool to_device) {
    const dense stored = as_stored(host);
    const int64_t bytes = type_bytes(host.type);
    const bool is_triangle = host.form != AS_WHOLE && is_transferable(host);
    const host_matrices lines = {.base = host.base,
                                 .column_bytes = stored.rows * bytes,
                                 .columns = stored.columns,
                                 .items = 1,
                                 .column_step = stored.ld * bytes,
                                 .element_bytes = bytes,
                                 .is_upper = is_triangle && stored.form == AS_UPPER,
                                 .is_lower = is_triangle && stored.form != AS_UPPER};
    const bool is_one_piece = !is_triangle && is_packed(host);
    const packer pack = is_one_piece ? optgpu_pack_contiguous : optgpu_pack_matrices;
    const void *user = is_one_piece ? (const void *)host.base : &lines;
    ATTEMPT(work, to_device ? optgpu_upload(work->gpu, device.base, packed_bytes(&lines), pack, user)
                            : optgpu_download(work->gpu, device.base, packed_bytes(&lines), pack, user));
}

static void upload(linalg_work *work, dense to, dense from, move_options options) {
    if (from.type != to.type)
        from = host_copy(work, to.type, from);
    const bool is_direct = is_plain(options) && from.form == AS_WHOLE && is_image_of(to, from);
    const dense image = is_direct ? to : new_in_layout_of(work, from, to.type, true);
    transfer(work, image, from, true);
    if (!is_direct)
        optgpu_move_on_gpu(work, to, in_form(image, from.form), options);
}

static void download(linalg_work *work, dense to, dense from, move_options options) {
    const bool is_direct = to.type == from.type && is_transferable(to);
    const dense host = is_direct ? to : new_in_layout_of(work, from, from.type, false);
    dense image = from;
    if (!is_plain(options) || !is_image_of(from, host)) {
        image = new_in_layout_of(work, host, from.type, true);
        optgpu_move_on_gpu(work, image, from, options);
    }
    transfer(work, image, host, false);
    if (!is_direct)
        optgpu_move_on_cpu(work, to, host, (move_options){0});
}

/* The CPU takes device arrays when their GPU cannot compute in the type, so this uses no kernel. */
static void copy_lines(linalg_work *work, dense to, dense from) {
    to = as_stored(to);
    from = as_stored(from);
    for (int64_t line = 0; line < to.columns; line++)
        ATTEMPT(work, optgpu_copy(work->ctx, address_of(to, 0, line), address_of(from, 0, line),
                                  to.rows * type_bytes(to.type)));
}

static dense mirror_of(linalg_work *work, dense a, bool is_read) {
    if (!a.on_device)
        return a;
    const dense mirror = in_form(new_in_layout_of(work, a, a.type, false), a.form);
    if (is_read)
        copy_lines(work, mirror, a);
    return mirror;
}

static void move_through_mirrors(linalg_work *work, dense to, dense from, move_options options) {
    const dense target = mirror_of(work, to, to.form != AS_WHOLE);
    optgpu_move_on_cpu(work, target, mirror_of(work, from, true), options);
    if (to.on_device)
        copy_lines(work, to, target);
}

void optgpu_move_with(linalg_work *work, dense to, dense from, move_options options) {
    const bool changes_nothing =
        to.base == from.base && (to.form & AS_WHOLE & ~from.form) == 0 && is_plain(options);
    if (work->status != OPTGPU_OK || !has_elements(to) || changes_nothing)
        return;
    const scratch_block *kept = work->scratch;
    if (!work->gpu || (!to.on_device && !from.on_device))
        move_through_mirrors(work, to, from, options);
    else if (to.on_device && from.on_device)
        optgpu_move_on_gpu(work, to, from, options);
    else
        (to.on_device ? upload : download)(work, to, from, options);
    optgpu_release_scratch(work, kept);
}

dense optgpu_room_for(linalg_work *work, dense a) {
    const bool on_gpu = work->gpu != NULL;
    return a.on_device == on_gpu && a.ld <= LONGEST_SIDE
               ? a
               : in_form(new_in_layout_of(work, a, work->type, on_gpu), a.form);
}

dense optgpu_duplicate(linalg_work *work, dense a) {
    const dense copy = new_in_layout_of(work, a, work->type, work->gpu != NULL);
    move(work, copy, a);
    return copy;
}
