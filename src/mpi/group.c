#include "mpi/group.h"

#include "core/error.h"
#include "core/sizes.h"

#include <stdio.h>

/* MPI counts in int. */
enum { LONGEST_MESSAGE = 1 << 30, TAG = 0, TEXT_BYTES = 2048 };

#define CALL(group, call) ((group)->mpi_error = (group)->mpi_error == MPI_SUCCESS ? (call) : (group)->mpi_error)

static optgpu_status explain(int mpi_error) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(mpi_error, text, &length);
    return FAIL(OPTGPU_DEVICE_ERROR, "MPI failed: %s", text);
}

optgpu_status optgpu_require_running_mpi(void) {
    int has_begun = 0, has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    if (!has_begun || has_ended)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "MPI is not running; fit between MPI_Init and MPI_Finalize");
    return OPTGPU_OK;
}

optgpu_status optgpu_group_open(rank_group *group, MPI_Comm comm) {
    *group = (rank_group){.mpi_error = MPI_SUCCESS};
    TRY(optgpu_require_running_mpi());
    /* Open MPI turns a Fortran handle that names nothing into a null pointer. */
    if (comm == MPI_COMM_NULL || !comm)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "comm is MPI_COMM_NULL or no communicator");
    int joins_two_groups = 0;
    CALL(group, MPI_Comm_test_inter(comm, &joins_two_groups));
    if (joins_two_groups)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "comm is an intercommunicator; use MPI_Intercomm_merge");
    CALL(group, MPI_Comm_rank(comm, &group->rank));
    CALL(group, MPI_Comm_size(comm, &group->size));
    CALL(group, MPI_Comm_dup(comm, &group->comm));
    return group->mpi_error == MPI_SUCCESS ? OPTGPU_OK : explain(group->mpi_error);
}

void optgpu_group_close(rank_group *group) { CALL(group, MPI_Comm_free(&group->comm)); }

static int piece_at(int64_t first, int64_t bytes) { return (int)smaller(bytes - first, LONGEST_MESSAGE); }

static void broadcast_from(rank_group *group, int sender, char *data, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += LONGEST_MESSAGE)
        CALL(group, MPI_Bcast(data + at, piece_at(at, bytes), MPI_BYTE, sender, group->comm));
}

void optgpu_group_broadcast(rank_group *group, void *data, int64_t bytes) {
    broadcast_from(group, ROOT, data, bytes);
}

static void send_to(rank_group *group, int rank, const char *data, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += LONGEST_MESSAGE)
        CALL(group, MPI_Send(data + at, piece_at(at, bytes), MPI_BYTE, rank, TAG, group->comm));
}

static void receive_from(rank_group *group, int rank, char *data, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += LONGEST_MESSAGE)
        CALL(group,
             MPI_Recv(data + at, piece_at(at, bytes), MPI_BYTE, rank, TAG, group->comm, MPI_STATUS_IGNORE));
}

/* A tree of our own, because MPI_Reduce may group its operands differently from one site to the next. */
void optgpu_group_reduce(rank_group *group, void *data, void *spare, int64_t bytes, merger *merge, void *user) {
    for (int64_t distance = 1; distance < group->size; distance *= 2) {
        if (group->rank & distance) {
            send_to(group, (int)(group->rank - distance), data, bytes);
            return;
        }
        if (group->rank + distance >= group->size)
            continue;
        receive_from(group, (int)(group->rank + distance), spare, bytes);
        if (group->mpi_error == MPI_SUCCESS)
            merge(user, data, spare);
    }
}

static int gravity_of(optgpu_status status) {
    return status == OPTGPU_OK ? 0 : status == OPTGPU_NOT_CONVERGED ? 1 : status == OPTGPU_CANCELLED ? 2 : 3;
}

static optgpu_status hear_from(rank_group *group, int speaker, optgpu_status status) {
    struct {
        int64_t status, index;
        char text[TEXT_BYTES];
    } report = {status, optgpu_last_error_index(), ""};
    if (group->speaks_for_all)
        snprintf(report.text, sizeof report.text, "%s", optgpu_last_error());
    else
        snprintf(report.text, sizeof report.text, "on rank %d, %s", group->rank, optgpu_last_error());
    broadcast_from(group, speaker, (char *)&report, sizeof report);
    return FAIL_AT(report.status, report.index, "%s", report.text);
}

optgpu_status optgpu_group_agree(rank_group *group, optgpu_status status) {
    if (group->agreed != OPTGPU_OK)
        return group->agreed;
    struct {
        int gravity, rank;
    } gravest = {gravity_of(status), group->rank};
    CALL(group, MPI_Allreduce(MPI_IN_PLACE, &gravest, 1, MPI_2INT, MPI_MAXLOC, group->comm));
    if (gravest.gravity > 0)
        group->agreed = hear_from(group, gravest.rank, status);
    if (group->mpi_error != MPI_SUCCESS)
        group->agreed = explain(group->mpi_error);
    return group->agreed;
}
