! Running a plan on parameters of @KIND@: a vector for one fit, or a matrix with a column for each.
module optgpu_runs_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, wp => @KIND@
    use optgpu_bindings
    use optgpu_mirror
    use optgpu_plans
    use optgpu_views
    implicit none
    private
    public :: optgpu_fit_run, optgpu_fit_evaluate, optgpu_fit_check_jacobian

    ! `points` is needed only by a callback of residuals, which may have no array that shows it.
    interface optgpu_fit_run
        module procedure run_one, run_batch
    end interface

    interface optgpu_fit_evaluate
        module procedure evaluate_one, evaluate_batch, evaluate_ragged
    end interface

    ! `worst` receives the subscripts of a fit, a row and a parameter.
    interface optgpu_fit_check_jacobian
        module procedure check_one, check_batch
    end interface

contains

    recursive subroutine run_one(fit, parameters, status, points)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(inout) :: parameters(:)
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        call run_packed(fit, parameters, shape(parameters, int64), status, points)
    end subroutine

    recursive subroutine run_batch(fit, parameters, status, points)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(inout) :: parameters(:, :)
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        call run_packed(fit, parameters, shape(parameters, int64), status, points)
    end subroutine

    recursive subroutine run_packed(fit, parameters, extents, status, points)
        type(optgpu_fit), intent(in) :: fit
        real(wp), target, intent(inout) :: parameters(*)
        integer(int64), intent(in) :: extents(:)
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        type(run_sizes) :: sizes
        call prepare_call(fit, TO_RUN, '@TYPE@', extents, sizes, status, points)
        if (status == OPTGPU_OK) status = optgpu_c_fit_run(fit%ptr, sizes%fits, sizes%points, c_loc(parameters))
    end subroutine

    recursive subroutine evaluate_one(fit, parameters, values, status)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(in) :: parameters(:)
        real(wp), intent(inout) :: values(:)
        integer, intent(out) :: status
        call evaluate_packed(fit, parameters, shape(parameters, int64), values, shape(values, int64), status)
    end subroutine

    recursive subroutine evaluate_batch(fit, parameters, values, status)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(in) :: parameters(:, :)
        real(wp), intent(inout) :: values(:, :)
        integer, intent(out) :: status
        call evaluate_packed(fit, parameters, shape(parameters, int64), values, shape(values, int64), status)
    end subroutine

    recursive subroutine evaluate_ragged(fit, parameters, values, status)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(in) :: parameters(:, :)
        real(wp), intent(inout) :: values(:)
        integer, intent(out) :: status
        call evaluate_packed(fit, parameters, shape(parameters, int64), values, shape(values, int64), status)
    end subroutine

    recursive subroutine evaluate_packed(fit, parameters, extents, values, values_shape, status)
        type(optgpu_fit), intent(in) :: fit
        real(wp), target, intent(in) :: parameters(*)
        real(wp), target, intent(inout) :: values(*)
        integer(int64), intent(in) :: extents(:), values_shape(:)
        integer, intent(out) :: status
        type(run_sizes) :: sizes
        call prepare_call(fit, TO_EVALUATE, '@TYPE@', extents, sizes, status, &
                          results=view_from('@TYPE@', storage_size(values), values_shape))
        if (status == OPTGPU_OK) &
            status = optgpu_c_fit_evaluate(fit%ptr, sizes%fits, sizes%points, c_loc(parameters), c_loc(values))
    end subroutine

    recursive subroutine check_one(fit, parameters, status, worst, error, points)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(in) :: parameters(:)
        integer, intent(out) :: status
        integer(int64), intent(out), optional :: worst(3)
        real(c_double), intent(inout), optional :: error
        integer, intent(in), optional :: points
        call check_packed(fit, parameters, shape(parameters, int64), status, worst, error, points)
    end subroutine

    recursive subroutine check_batch(fit, parameters, status, worst, error, points)
        type(optgpu_fit), intent(in) :: fit
        real(wp), intent(in) :: parameters(:, :)
        integer, intent(out) :: status
        integer(int64), intent(out), optional :: worst(3)
        real(c_double), intent(inout), optional :: error
        integer, intent(in), optional :: points
        call check_packed(fit, parameters, shape(parameters, int64), status, worst, error, points)
    end subroutine

    recursive subroutine check_packed(fit, parameters, extents, status, worst, error, points)
        type(optgpu_fit), intent(in) :: fit
        real(wp), target, intent(in) :: parameters(*)
        integer(int64), intent(in) :: extents(:)
        integer, intent(out) :: status
        integer(int64), intent(out), optional :: worst(3)
        real(c_double), intent(inout), optional :: error
        integer, intent(in), optional :: points
        type(run_sizes) :: sizes
        integer(int64) :: indices(3)
        indices = -1
        call prepare_call(fit, TO_CHECK, '@TYPE@', extents, sizes, status, points)
        if (status == OPTGPU_OK) &
            status = optgpu_c_fit_check_jacobian(fit%ptr, sizes%fits, sizes%points, c_loc(parameters), indices, error)
        if (present(worst)) worst = indices + 1
    end subroutine
end module
