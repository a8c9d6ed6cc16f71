/* Hands out a launch's fits. A crew is the threads that stay in step: a subgroup, or a team that is larger.
 * Those of its teams whose fits have ended take new ones while the others go on. No team's arithmetic depends
 * on its neighbours, so the results do not depend on which one had a fit. */
#ifndef OPTGPU_OPTIM_KERNEL_QUEUE_H
#define OPTGPU_OPTIM_KERNEL_QUEUE_H

#include "optim/kernel/arguments.h"
#include "optim/kernel/team.h"

#define CREW (TEAM_IS_GROUP ? TEAM : SUBGROUP_SIZE)

enum { NO_FIT = -1 };

INLINE int crew_lane(void) { return (int)((unsigned)thread_in_group() % CREW); }

INLINE void crew_barrier(void) {
    if (TEAM_IS_GROUP)
        group_barrier();
    else
        subgroup_barrier();
}

INLINE GLOBAL launch_tally *tally_of(const fit_arguments *arguments) {
    return GLOBAL_POINTER(launch_tally, arguments->tally);
}

/* In a launch that has a team for each fit. */
INLINE int own_place(void) {
    return (int)group_index() * (GROUP_THREADS / TEAM) + (int)((unsigned)thread_in_group() / TEAM);
}

/* For a whole crew. Returns the place in the queue for a vacant team, which may be past the end. */
INLINE int take_place(const fit_arguments *arguments, bool vacant, bool *has_more) {
    *has_more = false;
    if (TEAM_IS_GROUP || !arguments->refills)
        return own_place();
    const int wanted = (int)((unsigned)subgroup_count(vacant) / TEAM);
    const int first =
        subgroup_read_int(crew_lane() == 0 ? atomic_add_int(&tally_of(arguments)->taken, wanted) : 0, 0);
    *has_more = first + wanted < (int)arguments->fits;
    return first + (int)((unsigned)subgroup_count_before(vacant) / TEAM);
}

/* A team past the end computes along on the last fit's data. */
INLINE int fit_at(const fit_arguments *arguments, int place) {
    const int valid_place = place < (int)arguments->fits ? place : (int)arguments->fits - 1;
    return !ONLY_PLAIN_STEPS && arguments->deferred
               ? GLOBAL_POINTER(const int, arguments->deferred)[valid_place]
               : valid_place;
}

INLINE void defer(const fit_arguments *arguments, int index) {
    GLOBAL_POINTER(int, arguments->deferred)[atomic_add_int(&tally_of(arguments)->deferred, 1)] = index;
}

#endif
