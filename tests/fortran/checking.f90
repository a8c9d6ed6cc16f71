! Assertions and data for the Fortran tests. A program ends with `call report`.
module checking
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use optgpu
    implicit none
    integer, private :: passed = 0, failed = 0
    character(*), parameter :: DECAY = 'a*exp(-b*x)+c'

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) passed = passed + 1
        if (holds) return
        failed = failed + 1
        print '(2a)', 'failed: ', what
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        if (status /= OPTGPU_OK) error stop optgpu_last_error()
    end subroutine

    subroutine check_fails(status, wanted, part)
        integer, intent(in) :: status, wanted
        character(*), intent(in) :: part
        call check(status == wanted .and. index(optgpu_last_error(), part) > 0, &
                   '"' // part // '" is not the cause of "' // optgpu_last_error() // '"')
    end subroutine

    subroutine check_refused(status, part)
        integer, intent(in) :: status
        character(*), intent(in) :: part
        call check_fails(status, OPTGPU_INVALID_ARGUMENT, part)
    end subroutine

    subroutine report
        if (failed > 0 .or. passed == 0) error stop 'some checks failed'
        print '(i0, a)', passed, ' checks passed'
    end subroutine

    subroutine seed
        call random_init(repeatable=.true., image_distinct=.false.)
    end subroutine

    integer function pick(low, high)
        integer, intent(in) :: low, high
        real(real64) :: u
        call random_number(u)
        pick = low + int(u * (high - low + 1))
    end function

    pure function grid(points) result(x)
        integer, intent(in) :: points
        real(real64) :: x(points)
        integer :: i
        x = [(0.25_real64 * i, i = 0, points - 1)]
    end function

    pure function decay_at(x, p) result(y)
        real(real64), intent(in) :: x(:), p(3)
        real(real64) :: y(size(x))
        y = p(1) * exp(-p(2) * x) + p(3)
    end function

    ! The plan outlasts its context and its model.
    subroutine open_decay(fit, type)
        type(optgpu_fit), intent(out) :: fit
        integer, intent(in) :: type
        type(optgpu_context) :: ctx
        type(optgpu_model) :: model
        integer :: ierr
        call optgpu_context_create(ctx, ierr); call ok(ierr)
        call optgpu_model_parse(model, DECAY, 'a,b,c', ierr); call ok(ierr)
        call optgpu_fit_create(fit, ctx, model, type, ierr); call ok(ierr)
        call optgpu_model_destroy(model)
        call optgpu_context_destroy(ctx)
    end subroutine
end module
