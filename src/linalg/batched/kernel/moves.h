/* Moves a group's items between device and local memory. Neighbouring threads take neighbouring elements, and
 * the same ones of each item, so that their places are worked out once. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_MOVES_H
#define OPTGPU_LINALG_BATCHED_KERNEL_MOVES_H

#include "linalg/batched/kernel/item.h"

#define ITEMS (THREADS / TEAM)

/* A thread's part in moving one array. */
typedef struct {
    array_form form;
    batch_view view; /* from the group's first item on */
    int elements;    /* of an item */
    int width;       /* the threads that move one item */
    int first_item, first_element;
} mover;

INLINE mover mover_of(item_shape shape, const batch_arguments *args, int which, unsigned thread) {
    const array_form form = form_of(shape, which);
    const int count = form.part == PART_WHOLE ? form.rows * form.columns : form.rows * (form.rows + 1) / 2;
    const int width = greater(TEAM, count > 16 ? 32 : count > 8 ? 16 : count > 4 ? 8 : count > 2 ? 4 : count);
    batch_view view = args->arrays[which];
    if (IS_PACKED) {
        view.ld = form.rows;
        view.stride = form.rows * form.columns;
    }
    view.address += group_index() * ITEMS * view.stride * (form.holds_pivots ? 8 : REAL_BITS / 8);
    const mover made = {
        form, view, count, width, (int)(thread % THREADS / (unsigned)width), (int)(thread % (unsigned)width)};
    return made;
}

#define FOR_VISITS(visit, m) \
    UNROLL_ON_GPU \
    for (int visit = 0; visit < (m).width / TEAM; visit++)
#define FOR_ELEMENTS(turn, m) \
    UNROLL_ON_GPU \
    for (int turn = 0; turn < whole_units((m).elements, (m).width); turn++)

INLINE int item_at(const mover *m, int visit) { return m->first_item + visit * (THREADS / m->width); }
INLINE int element_at(const mover *m, int turn) { return m->first_element + turn * m->width; }

typedef struct {
    int64_t stored;
    int copy;
} element_place;

/* A triangle is counted as a rectangle, in which a long column is followed by a short one. */
INLINE element_place place_of(const mover *m, int turn) {
    const array_form form = m->form;
    const unsigned at = (unsigned)lesser(element_at(m, turn), m->elements - 1);
    const unsigned length = (unsigned)(form.part == PART_WHOLE ? form.rows : form.rows + 1);
    const int last = form.rows - 1;
    int row = (int)(at % length), column = (int)(at / length);
    if (form.part != PART_WHOLE) {
        const bool is_long = row + column <= last;
        row = is_long ? row + column : row - 1;
        column = is_long ? column : last - column;
    }
    if (form.part == PART_UPPER) {
        row = last - row;
        column = last - column;
    }
    const int64_t packed = form.part == PART_WHOLE ? at : (unsigned)(row + column * form.rows);
    const element_place place = {IS_PACKED ? packed : row + column * m->view.ld,
                                 form.start + row * form.row_step + column * form.column_step};
    return place;
}

/* Past the end of an item or of the batch, the last is moved again: under a condition each load would be waited
 * for. */
INLINE void fetch_items(item_shape shape, const batch_arguments *args, int which, unsigned thread,
                        LOCAL real *areas) {
    const mover m = mover_of(shape, args, which, thread);
    if (!m.form.is_read || m.elements == 0)
        return;
    const int64_t left = args->count - group_index() * ITEMS;
    const int last = left < ITEMS ? (int)left - 1 : ITEMS - 1;
    FOR_VISITS (visit, m) {
        const int item = item_at(&m, visit);
        FOR_ELEMENTS (turn, m) {
            const element_place place = place_of(&m, turn);
            areas[item * ITEM_PITCH + place.copy] =
                load_element(m.view, m.form, (unsigned)lesser(item, last) * m.view.stride + place.stored);
        }
    }
}

INLINE void store_items(item_shape shape, const batch_arguments *args, int which, unsigned thread,
                        LOCAL const real *areas) {
    const mover m = mover_of(shape, args, which, thread);
    if (!m.form.is_written || m.elements == 0)
        return;
    FOR_VISITS (visit, m) {
        const int item = item_at(&m, visit);
        const bool is_kept = areas[item * ITEM_PITCH + flags_start(shape) + FLAG_KEPT] != 0;
        FOR_ELEMENTS (turn, m) {
            const element_place place = place_of(&m, turn);
            const real value = areas[item * ITEM_PITCH + place.copy];
            if (is_kept & (element_at(&m, turn) < m.elements))
                store_element(m.view, m.form, item * m.view.stride + place.stored, value);
        }
    }
}

#endif
