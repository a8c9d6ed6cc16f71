module callback_models
    use checking
    implicit none

    ! Each fit has a time scale of its own, so a wrong subscript gives a wrong answer.
    type :: experiment
        real(real64), allocatable :: x(:, :)
        real(real64) :: slope_error = 0
        integer :: flag = 0, jacobians = 0, partial_calls = 0
    end type

contains

    subroutine decay_model(user, request, p, y, jacobian, flag)
        class(*), intent(inout) :: user
        type(optgpu_request), intent(in) :: request
        real(real64), intent(in) :: p(:)
        real(real64), intent(out) :: y(:)
        real(real64), intent(out), optional :: jacobian(:, :)
        integer, intent(inout) :: flag
        select type (user)
        type is (experiment)
            associate (x => user%x(request%first_row:request%last_row, request%fit))
                y = decay_at(x, p)
                flag = user%flag
                if (size(y) < size(user%x, 1)) user%partial_calls = user%partial_calls + 1
                if (.not. present(jacobian)) return
                user%jacobians = user%jacobians + 1
                jacobian(:, 1) = exp(-p(2) * x)
                jacobian(:, 2) = -p(1) * x * exp(-p(2) * x)
                jacobian(:, 3) = 1
                if (request%fit == 2) jacobian(4, 2) = jacobian(4, 2) + user%slope_error
            end associate
        end select
    end subroutine

    subroutine rosenbrock(user, request, p, r, jacobian, flag)
        class(*), intent(inout) :: user
        type(optgpu_request), intent(in) :: request
        real(real32), intent(in) :: p(:)
        real(real32), intent(out) :: r(:)
        real(real32), intent(out), optional :: jacobian(:, :)
        integer, intent(inout) :: flag
        r = [10 * (p(2) - p(1)**2), 1 - p(1)]
        if (present(jacobian)) jacobian = reshape([-20 * p(1), -1.0, 10.0, 0.0], [2, 2])
    end subroutine

    subroutine cancel_at_second_report(user, fits_done, fits, iterations, cost, cancel)
        class(*), intent(inout) :: user
        integer(int64), intent(in) :: fits_done, fits, iterations
        real(real64), intent(in) :: cost
        logical, intent(inout) :: cancel
        select type (user)
        type is (integer)
            user = user + 1
            call check(fits_done == 0 .and. fits == 1 .and. cost > 0, 'a report')
            if (user == 2) cancel = .true.
        end select
    end subroutine
end module

program callbacks
    use callback_models
    implicit none
    integer, parameter :: FITS = 3
    real(real64), parameter :: TRUTH(3) = [5d0, 0.5d0, 1d0]
    type(experiment), target :: data
    real(real64), allocatable, target :: y(:, :)
    real(real64) :: p(3, FITS)
    type(optgpu_context) :: ctx
    type(optgpu_model) :: model
    type(optgpu_fit) :: fit
    integer :: ierr

    call optgpu_context_create(ctx, ierr); call ok(ierr)
    call fit_with(0, 12)
    call check(data%jacobians == 0, 'differences want no Jacobian')
    call fit_with(OPTGPU_MANY_FITS, 12)
    call fit_with(OPTGPU_HAS_JACOBIAN + OPTGPU_MANY_FITS, 12)
    call check(data%jacobians > 0, 'the Jacobian is used')
    call the_checker_gives_subscripts
    call flags_end_a_run
    call fit_with(OPTGPU_HAS_JACOBIAN + OPTGPU_ROW_BLOCKS, 300000)
    call optgpu_fit_destroy(fit)
    call residuals_in_real32
    call optgpu_context_destroy(ctx)
    deallocate (y, data%x)
    call report

contains

    ! The model is destroyed first, so the plan has to keep the callback.
    subroutine fit_with(flags, points)
        integer, intent(in) :: flags, points
        integer :: i
        data = experiment(reshape([(grid(points) * i * 12 / points, i = 1, FITS)], [points, FITS]))
        y = reshape([(decay_at(data%x(:, i), TRUTH), i = 1, FITS)], [points, FITS])
        call optgpu_fit_destroy(fit)
        call optgpu_model_from_callback(model, 3, decay_model, ierr, user=data, flags=flags); call ok(ierr)
        call optgpu_fit_create(fit, ctx, model, OPTGPU_F32, ierr)
        call check_refused(ierr, 'the callback is real64')
        call optgpu_fit_create(fit, ctx, model, OPTGPU_F64, ierr); call ok(ierr)
        call optgpu_model_destroy(model)
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr); call ok(ierr)
        p = 1
        call optgpu_fit_run(fit, p, ierr); call ok(ierr)
        call check(all(abs(p - spread(TRUTH, 2, FITS)) < 1d-7), 'the answers')
        if (points > 12 .and. optgpu_context_device(ctx) == 'cpu') call check(data%partial_calls > 0, 'row blocks')
    end subroutine

    subroutine the_checker_gives_subscripts
        integer(int64) :: worst(3)
        real(real64) :: error
        call optgpu_fit_check_jacobian(fit, p, ierr); call ok(ierr)
        data%slope_error = 0.5d0
        call optgpu_fit_check_jacobian(fit, p, ierr, worst, error)
        call check(ierr == OPTGPU_INVALID_DATA .and. all(worst == [2, 4, 2]) .and. error > 0.1d0, 'the worst entry')
        data%slope_error = 0
    end subroutine

    subroutine flags_end_a_run
        data%flag = -5
        call optgpu_fit_run(fit, p, ierr)
        call check(ierr == OPTGPU_CANCELLED, 'a negative flag')
        data%flag = 5
        call optgpu_fit_run(fit, p, ierr)
        call check(ierr == OPTGPU_NOT_CONVERGED, 'a positive flag')
    end subroutine

    subroutine residuals_in_real32
        real(real32) :: q(2)
        integer, target :: reports
        call optgpu_model_from_callback_real32(model, 0, rosenbrock, ierr)
        call check_refused(ierr, 'parameter_count')
        call optgpu_model_from_callback_real32(model, 2, rosenbrock, ierr, flags=OPTGPU_HAS_JACOBIAN); call ok(ierr)
        call optgpu_fit_create(fit, ctx, model, OPTGPU_F64, ierr)
        call check_refused(ierr, 'the callback is real32')
        call optgpu_fit_create(fit, ctx, model, OPTGPU_F32, ierr); call ok(ierr)
        q = [-1.2, 1.0]
        call optgpu_fit_check_jacobian(fit, q, ierr, points=2); call ok(ierr)
        call optgpu_fit_run(fit, q, ierr)
        call check_refused(ierr, '`points` is missing')
        reports = 0
        call optgpu_fit_set_progress(fit, ierr, cancel_at_second_report, reports); call ok(ierr)
        call optgpu_fit_run(fit, q, ierr, points=2)
        call check(ierr == OPTGPU_CANCELLED .and. reports == 2, 'progress cancels')
        call optgpu_fit_set_progress(fit, ierr); call ok(ierr)
        call optgpu_fit_run(fit, q, ierr, points=2); call ok(ierr)
        call check(all(abs(q - 1) < 1e-4) .and. reports == 2, 'residuals in real32')
        call optgpu_fit_destroy(fit)
        call optgpu_model_destroy(model)
    end subroutine
end program
