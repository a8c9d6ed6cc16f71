#include "linalg/batched/teams.h"

enum { MOST_LANES = 32, SMALLEST_GROUP = 32, USUAL_GROUP = 64, LARGEST_SHAPED_GROUP = 128 };
enum { GENERAL_GROUP = 256, GENERAL_RESIDENT_THREADS = 1024, MOST_GENERAL_SQUADS = 32 };

/* A compute unit as on NVIDIA's GPUs, where a register holds 4 bytes. Other compilers ignore the hint. */
enum { UNIT_REGISTERS = 64 * 1024, THREAD_REGISTERS = 255, SCHEDULED_THREADS = 128, MOST_RESIDENT_GROUPS = 32 };

/* Beyond these, local memory is quicker, or unrolled code takes long to compile. */
enum { MOST_FOR_ROWS = 160, MOST_FOR_COLUMNS = 200, LONGEST_SIDE_IN_REGISTERS = 64 };

/* What a thread takes besides the reals that it holds; Cholesky also has the places of a triangle. */
enum { OTHER_REGISTERS = 40, OTHER_CHOLESKY_REGISTERS = 86, REGISTERS_WITH_LOCAL_MEMORY = 80 };

enum { BANK_ROW_BYTES = 128 };

#define UNIT_LOCAL_BYTES (228 * KIB)
#define MOST_LOCAL_BYTES (48 * KIB)
#define RESERVED_LOCAL_BYTES KIB

/* What a plan depends on. */
typedef struct {
    item_shape shape;
    int bytes; /* of a real */
    int most_lanes, largest_group;
    int64_t local_bytes;
} limits;

static int power_for(int value, int most) { return (int)power_of_two_for(value, most); }

/* A device without subgroups is a CPU, which gains nothing from squads. And after a loop with a barrier in it,
 * PoCL 3.1 can take every thread into a loop that only some should enter. */
static int squads_for(const limits *l, int wanted, int lanes, int group) {
    return l->most_lanes == 1 ? 1 : power_for(wanted, lesser(group, l->largest_group) / lanes);
}

/* Runs of `unit` neighbours that are this far apart fall into different banks of local memory. */
static int odd_multiple(int least, int unit) { return (whole_units(least, unit) | 1) * unit; }

/* Zeros fill an SVD's columns to a whole number of lanes. */
static int padded(const team_plan *plan, int rows) {
    return plan->shape.routine == GESVDJ ? whole_units(rows, plan->lanes) * plan->lanes : rows;
}

static int64_t local_bytes(const limits *l, const team_plan *plan) {
    return (int64_t)plan->item_pitch * items_per_group(plan) * l->bytes + RESERVED_LOCAL_BYTES;
}

/* Completes a plan that has its lanes and squads, and says in it whether that fits in local memory. */
static void lay_out(const limits *l, team_plan *plan, int registers) {
    const int banks = BANK_ROW_BYTES / l->bytes, team = plan->lanes * plan->squads;
    const int unit = plan->is_in_registers || plan->squads == 1 || plan->lanes >= banks ? 1 : plan->lanes;
    plan->shape.pitch = odd_multiple(padded(plan, plan->shape.m), unit);
    plan->shape.b_pitch = odd_multiple(padded(plan, plan->shape.n), unit);
    plan->item_pitch = odd_multiple(work_length(plan->shape), lesser(team, banks));
    plan->threads = greater(team, USUAL_GROUP);
    if (local_bytes(l, plan) > l->local_bytes)
        plan->threads = greater(team, SMALLEST_GROUP);
    plan->is_shaped = local_bytes(l, plan) <= l->local_bytes && plan->threads <= l->largest_group;
    const int threads =
        UNIT_REGISTERS / lesser(registers, THREAD_REGISTERS) / SCHEDULED_THREADS * SCHEDULED_THREADS;
    plan->resident_groups = (int)clamped(
        smaller(threads / plan->threads, UNIT_LOCAL_BYTES / local_bytes(l, plan)), 1, MOST_RESIDENT_GROUPS);
}

/* A lane has two or three rows, so that each value that it is sent serves more than once; or one column. */
static team_plan plan_in_registers(const limits *l) {
    const item_shape s = l->shape;
    const bool is_qr = s.routine == GEQRF || s.routine == ORGQR;
    team_plan plan = {.shape = s, .is_in_registers = true};
    plan.lanes = is_qr ? power_for(s.n, LONGEST_SIDE_IN_REGISTERS)
                       : power_for(whole_units(s.n, s.routine == GETRF ? 3 : 2), l->most_lanes);
    plan.squads = squads_for(l, is_solve(s) ? s.k / 2 : 1, plan.lanes, LARGEST_SHAPED_GROUP);
    const int rows = whole_units(s.n, plan.lanes);
    const int reals = is_qr                ? 2 * s.m
                      : is_solve(s)        ? s.n + 2 * rows
                      : s.routine == GETRF ? rows * s.n
                                           : (rows + 1) * s.n / 2;
    const int held = reals * l->bytes / 4;
    /* The pivots' rows are then contiguous. */
    if (s.routine == GETRF)
        plan.shape.transposed ^= 1 << ITEM_A;
    lay_out(l, &plan, held + (s.routine == POTRF ? OTHER_CHOLESKY_REGISTERS : OTHER_REGISTERS));
    plan.is_shaped &= s.routine != GESVDJ && held <= (is_qr ? MOST_FOR_COLUMNS : MOST_FOR_ROWS) &&
                      greater(s.m, s.n) <= LONGEST_SIDE_IN_REGISTERS;
    return plan;
}

/* Sums that cross lanes are dear, so in QR and the SVD lanes only fill what the squads leave of a group. */
static int lanes_in_local_memory(item_shape s) {
    if (is_solve(s))
        return s.m / 2;
    if (s.routine == GETRF || s.routine == POTRF)
        return lesser(s.m / 4, 16);
    const int left = greater(4, LARGEST_SHAPED_GROUP / power_for(s.n / 2, LARGEST_SHAPED_GROUP));
    return s.m <= 16 ? 1 : lesser(whole_units(s.m, 8), left);
}

static team_plan plan_in_local_memory(const limits *l) {
    const item_shape s = l->shape;
    team_plan plan = {.shape = s, .lanes = power_for(lanes_in_local_memory(s), l->most_lanes)};
    int wanted = is_solve(s) ? s.k : s.n / 2;
    /* A larger team leaves fewer items in a group. */
    do {
        plan.squads = squads_for(l, wanted, plan.lanes, LARGEST_SHAPED_GROUP);
        lay_out(l, &plan, REGISTERS_WITH_LOCAL_MEMORY);
        wanted = 2 * greater(wanted, 1);
    } while (!plan.is_shaped && wanted <= SMALLEST_GROUP);
    return plan;
}

/* An SVD has a compute unit to itself, so that its work area stays in the cache. */
static team_plan plan_general(const limits *l) {
    const item_shape s = l->shape;
    const int group = s.routine == GESVDJ ? GENERAL_RESIDENT_THREADS : GENERAL_GROUP;
    team_plan plan = {.shape = s, .lanes = l->most_lanes};
    plan.squads = squads_for(l, is_solve(s) && s.k == 1 ? 1 : MOST_GENERAL_SQUADS, plan.lanes, group);
    plan.threads = plan.lanes * plan.squads;
    plan.resident_groups = lesser(GENERAL_RESIDENT_THREADS / plan.threads, MOST_RESIDENT_GROUPS);
    plan.shape.pitch = padded(&plan, plan.shape.m);
    plan.shape.b_pitch = padded(&plan, plan.shape.n);
    plan.item_pitch = work_length(plan.shape);
    return plan;
}

team_plan optgpu_plan_teams(const device_description *device, const matrix_batch *batch) {
    const limits l = {batch->shape, (int)type_bytes(batch->type),
                      (int)smaller(device->subgroup_size, MOST_LANES), (int)device->largest_group,
                      smaller(device->local_memory_bytes, MOST_LOCAL_BYTES)};
    if (batch->count < FEWEST_ITEMS_TO_SPECIALISE)
        return plan_general(&l);
    team_plan plan = plan_in_registers(&l);
    if (!plan.is_shaped)
        plan = plan_in_local_memory(&l);
    return plan.is_shaped ? plan : plan_general(&l);
}
