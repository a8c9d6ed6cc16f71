! Running a plan of @KIND@ on all ranks of a communicator.
module optgpu_mpi_runs_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, wp => @KIND@
    use optgpu_bindings
    use optgpu_mirror
    use optgpu_mpi_mirror
    use optgpu_plans
    implicit none
    private
    public :: optgpu_fit_run_mpi

    ! `comm` is an INTEGER handle, or the MPI_VAL of a TYPE(MPI_Comm).
    interface optgpu_fit_run_mpi
        module procedure run_one, run_batch
    end interface

contains

    subroutine run_one(fit, comm, parameters, status, points)
        type(optgpu_fit), intent(in) :: fit
        integer, intent(in) :: comm
        real(wp), intent(inout) :: parameters(:)
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        call run_packed(fit, comm, parameters, shape(parameters, int64), status, points)
    end subroutine

    subroutine run_batch(fit, comm, parameters, status, points)
        type(optgpu_fit), intent(in) :: fit
        integer, intent(in) :: comm
        real(wp), intent(inout) :: parameters(:, :)
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        call run_packed(fit, comm, parameters, shape(parameters, int64), status, points)
    end subroutine

    ! A rank that returned after a refusal would leave the others waiting.
    subroutine run_packed(fit, comm, parameters, extents, status, points)
        type(optgpu_fit), intent(in) :: fit
        integer, intent(in) :: comm
        real(wp), target, intent(inout) :: parameters(*)
        integer(int64), intent(in) :: extents(:)
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        type(run_sizes) :: sizes
        call prepare_call(fit, TO_RUN, '@TYPE@', extents, sizes, status, points)
        if (status == OPTGPU_OK) then
            status = optgpu_c_fit_run_mpi_fortran(fit%ptr, int(comm, c_int), sizes%fits, sizes%points, &
                                                  c_loc(parameters))
        else
            status = optgpu_c_fit_abandon_mpi_fortran(int(comm, c_int), int(status, c_int))
        end if
    end subroutine
end module
