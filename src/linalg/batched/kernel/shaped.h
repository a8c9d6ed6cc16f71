/* Items of one shape, with their work areas in local memory. The host also defines the members of the shape,
 * and:
 *
 *   ITEM_PITCH     the room for an item's work area
 *   IS_PACKED      whether no array has gaps or is shared
 *   IN_REGISTERS   whether a team holds its matrix in registers; it then has one squad, except in a solve
 */
#define WORK LOCAL
#define work_barrier group_barrier

#include "linalg/batched/kernel/head.h"

#include "linalg/batched/kernel/moves.h"

#if IN_REGISTERS
#include "linalg/batched/kernel/by_columns.h"
#include "linalg/batched/kernel/by_rows.h"

INLINE int compute_shaped(const team *t, const batch_arguments *args) {
    if (ROUTINE == GETRF)
        return factor_lu_in_registers(t);
    if (ROUTINE == POTRF)
        return factor_cholesky_in_registers(t);
    if (ROUTINE == GETRS || ROUTINE == POTRS)
        return solve_in_registers(t);
    if (ROUTINE == GEQRF)
        factor_qr_in_registers(t);
    else
        form_q_in_registers(t);
    return 0;
}
#else
#define compute_shaped compute
#endif

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void factor(batch_arguments args) {
    LOCAL_ARRAY real areas[ITEMS * ITEM_PITCH] __attribute__((aligned(16)));
    LOCAL_ARRAY int vote[1], zero[1];
    const item_shape shape = {ROUTINE, M, N, K, TRANSPOSED, IS_ADJOINT, PITCH, B_PITCH};
    const unsigned thread = (unsigned)thread_in_group() % THREADS;
    const team own = {shape, areas + thread / TEAM * ITEM_PITCH, vote, (int)(thread % LANES),
                      (int)(thread / LANES % SQUADS)};
    zero[0] = 0;
    clear_flags(&own);
    fetch_items(shape, &args, ITEM_A, thread, areas);
    fetch_items(shape, &args, ITEM_VECTOR, thread, areas);
    fetch_items(shape, &args, ITEM_B, thread, areas);
    group_barrier();
    conclude(&own, &args, group_index() * ITEMS + thread / TEAM, compute_shaped(&own, &args));
    /* Hidden from the compiler, which would else keep each element's place in a register since the fetch. */
    const unsigned same_thread = thread + (unsigned)zero[0];
    store_items(shape, &args, ITEM_A, same_thread, areas);
    store_items(shape, &args, ITEM_VECTOR, same_thread, areas);
    store_items(shape, &args, ITEM_B, same_thread, areas);
    store_items(shape, &args, ITEM_U, same_thread, areas);
}
