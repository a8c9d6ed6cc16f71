! The one-call fit.
module optgpu_curve_fits
    use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use optgpu_checks
    use optgpu_contexts
    use optgpu_mirror
    use optgpu_models
    use optgpu_text
    implicit none
    private
    public :: optgpu_curve_fit

    ! `values` holds the start, then the answer. Without a context the call makes one for itself.
    interface optgpu_curve_fit
        module procedure fit_real64, fit_real32
    end interface

contains

    subroutine fit_real64(formula, parameters, x, y, values, status, sigma, errors, ctx)
        character(*), intent(in) :: formula, parameters
        real(real64), intent(in) :: x(:), y(:)
        real(real64), intent(inout) :: values(:)
        integer, intent(out) :: status
        real(real64), intent(in), optional :: sigma(:)
        real(real64), intent(inout), optional :: errors(:)
        type(optgpu_context), intent(in), optional :: ctx
        type(optgpu_context) :: used
        type(optgpu_model) :: model
        integer(int64) :: n(1)

        call optgpu_model_parse(model, formula, parameters, status)
        n = optgpu_model_parameter_count(model)
        call optgpu_model_destroy(model)
        call require_shape('values', shape(values, int64), n, status)
        call require_shape('x', shape(x, int64), shape(y, int64), status)
        if (present(sigma)) call require_shape('sigma', shape(sigma, int64), shape(y, int64), status)
        if (present(errors)) call require_shape('errors', shape(errors, int64), n, status)
        if (status /= OPTGPU_OK) return

        if (present(ctx)) then
            used = ctx
        else
            call optgpu_context_create(used, status)
            if (status /= OPTGPU_OK) return
        end if
        status = optgpu_c_curve_fit(used%ptr, c_text(formula), c_text(parameters), size(y, kind=int64), x, y, &
                                    sigma, values, errors)
        if (.not. present(ctx)) call optgpu_context_destroy(used)
    end subroutine

    ! One curve gains little from fp32, which stalls sooner, so it is fitted in fp64 and the results are rounded.
    subroutine fit_real32(formula, parameters, x, y, values, status, sigma, errors, ctx)
        character(*), intent(in) :: formula, parameters
        real(real32), intent(in) :: x(:), y(:)
        real(real32), intent(inout) :: values(:)
        integer, intent(out) :: status
        real(real32), intent(in), optional :: sigma(:)
        real(real32), intent(inout), optional :: errors(:)
        type(optgpu_context), intent(in), optional :: ctx
        real(real64), allocatable :: wide_values(:), wide_sigma(:), wide_errors(:)

        allocate (wide_values, source=real(values, real64))
        if (present(sigma)) allocate (wide_sigma, source=real(sigma, real64))
        if (present(errors)) allocate (wide_errors(size(errors)))
        call fit_real64(formula, parameters, real(x, real64), real(y, real64), wide_values, status, wide_sigma, &
                        wide_errors, ctx)
        if (status /= OPTGPU_OK .and. status /= OPTGPU_NOT_CONVERGED) return
        call require_real32(wide_values, status)
        if (present(errors)) call require_real32(wide_errors, status)
        if (status == OPTGPU_OVERFLOW) return
        values = real(wide_values, real32)
        if (present(errors)) errors = real(wide_errors, real32)
    end subroutine

    ! NaN passes, and is not compared, since that would trap.
    subroutine require_real32(results, status)
        real(real64), intent(in) :: results(:)
        integer, intent(inout) :: status
        real(real64), parameter :: least = tiny(1.0_real32), most = huge(1.0_real32)
        integer(int64) :: j
        do j = 1, size(results, kind=int64)
            if (ieee_is_nan(results(j))) cycle
            if (abs(results(j)) > most .or. (abs(results(j)) > 0 .and. abs(results(j)) < least)) then
                call optgpu_c_set_last_error(c_text('the answer is outside the range of real32; use real64'), j - 1)
                status = OPTGPU_OVERFLOW
            end if
        end do
    end subroutine
end module
