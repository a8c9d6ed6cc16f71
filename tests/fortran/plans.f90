program plans
    use checking
    implicit none
    integer, parameter :: POINTS = 16, FITS = 5
    real(real64), target :: x(POINTS), y(POINTS, FITS)
    real(real64) :: truth(3, FITS)
    type(optgpu_fit) :: fit
    integer :: ierr, i

    x = grid(POINTS)
    do i = 1, FITS
        truth(:, i) = [4d0 + i, 0.3d0 * i, 1d0]
        y(:, i) = decay_at(x, truth(:, i))
    end do
    call open_decay(fit, OPTGPU_F64)
    call optgpu_fit_set_variable(fit, 'x  ', x, ierr); call ok(ierr)
    call a_batch_with_every_output
    call bounds_for_all_and_for_each
    call one_fit_with_scalar_outputs
    call a_ragged_batch
    call optgpu_fit_destroy(fit)
    call a_table_in_real32
    call report

contains

    function starts() result(p)
        real(real64) :: p(3, FITS)
        p = spread([1d0, 1d0, 0d0], 2, FITS)
    end function

    subroutine unbind_outputs
        real(real64), pointer :: nothing(:)
        integer :: which
        nothing => null()
        do which = OPTGPU_OUT_STATE, OPTGPU_OUT_FREEDOM
            call optgpu_fit_set_output(fit, which, nothing, ierr); call ok(ierr)
        end do
    end subroutine

    subroutine a_batch_with_every_output
        real(real64), target :: sigma(POINTS), cost(FITS), e(3, FITS), covariance(3, 3, FITS), r(POINTS, FITS)
        integer(int32), target :: states(FITS), iterations(FITS), ranks(FITS), roles(3, FITS)
        integer(int64), target :: freedom(FITS)
        real(real64), pointer :: nothing(:)
        real(real64) :: wide(6, FITS), curves(POINTS, FITS)
        sigma = 0.1d0
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, sigma, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, states, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_ITERATIONS, iterations, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_RANK, ranks, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COST, cost, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, e, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COVARIANCE, covariance, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_RESIDUALS, r, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_PARAMETER_STATE, roles, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_FREEDOM, freedom, ierr); call ok(ierr)
        wide = -7
        wide(::2, :) = starts()
        call optgpu_fit_run(fit, wide(::2, :), ierr); call ok(ierr)
        call check(all(abs(wide(::2, :) - truth) < 1d-9) .and. all(wide(2::2, :) == -7), 'a section of parameters')
        call check(all(states == OPTGPU_STATE_CONVERGED) .and. all(iterations > 0) .and. all(ranks == 3) .and. &
                   all(freedom == POINTS - 3) .and. all(roles == OPTGPU_PARAMETER_ESTIMATED), 'integer outputs')
        call check(all(cost < 1d-18) .and. all(abs(r) < 1d-9), 'costs and residuals')
        call check(all(abs(covariance(2, 2, :) / e(2, :)**2 - 1) < 1d-12), 'covariances')
        call optgpu_fit_evaluate(fit, truth, curves, ierr); call ok(ierr)
        call check(all(abs(curves - y) < 1d-13), 'the values of a batch')
        call optgpu_fit_evaluate(fit, truth(:, 2), curves(:, 1), ierr); call ok(ierr)
        call check(all(abs(curves(:, 1) - y(:, 2)) < 1d-13), 'an evaluation ignores the observations and outputs')

        call optgpu_fit_set_int(fit, OPTGPU_MAX_ITERATIONS, 1, ierr); call ok(ierr)
        wide(:3, :) = starts()
        call optgpu_fit_run(fit, wide(:3, :), ierr)
        call check(ierr == OPTGPU_NOT_CONVERGED .and. all(states == OPTGPU_STATE_ITERATION_LIMIT) .and. &
                   optgpu_last_error_index() == 1, 'an iteration limit')
        call optgpu_fit_set_int(fit, OPTGPU_MAX_ITERATIONS, 1000_int64, ierr); call ok(ierr)
        call optgpu_fit_set_real(fit, OPTGPU_COST_TOLERANCE, -1.0, ierr)
        call check_refused(ierr, '-1')
        nothing => null()
        call optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, nothing, ierr); call ok(ierr)
        call unbind_outputs
    end subroutine

    subroutine bounds_for_all_and_for_each
        real(real64), target :: upper(3, FITS)
        integer(int32), target :: fixed(3)
        real(real64), pointer :: nothing(:, :)
        real(real64) :: p(3, FITS)
        upper = huge(1d0)
        upper(1, :) = truth(1, :) - 1
        fixed = [0, 0, 1]
        call optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, upper, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_FIXED, fixed, ierr); call ok(ierr)
        p = starts()
        call optgpu_fit_run(fit, p, ierr); call ok(ierr)
        call check(all(p(1, :) == upper(1, :)) .and. all(p(3, :) == 0), 'bounds and fixed parameters')
        nothing => null()
        call optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, nothing, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_FIXED, nothing, ierr); call ok(ierr)
    end subroutine

    subroutine one_fit_with_scalar_outputs
        real(real64), target :: cost, covariance(3, 3)
        integer(int32), target :: state
        real(real64) :: p(3)
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y(:, 3), ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COST, cost, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, state, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COVARIANCE, covariance, ierr); call ok(ierr)
        p = [1, 1, 0]
        state = -7
        cost = 7
        call optgpu_fit_run(fit, p, ierr); call ok(ierr)
        call check(all(abs(p - truth(:, 3)) < 1d-9) .and. cost < 1d-20 .and. state == 0, 'one fit')
        call unbind_outputs
    end subroutine

    subroutine a_ragged_batch
        integer(int64), target :: offsets(FITS + 1)
        real(real64), target :: all_x(50), all_y(50)
        integer(int64), pointer :: nothing(:)
        real(real64) :: p(3, FITS), curves(50)
        offsets = [0, 7, 23, 33, 38, 50]
        do i = 1, FITS
            all_x(offsets(i) + 1:offsets(i + 1)) = x(:offsets(i + 1) - offsets(i))
            all_y(offsets(i) + 1:offsets(i + 1)) = y(:offsets(i + 1) - offsets(i), i)
        end do
        call optgpu_fit_set_variable(fit, 'x', all_x, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, all_y(:49), ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_OFFSETS, offsets, ierr); call ok(ierr)
        p = starts()
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'OPTGPU_IN_OBSERVED has the shape (49), but must have (50)')
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, all_y, ierr); call ok(ierr)
        call optgpu_fit_run(fit, p(:, 2:), ierr)
        call check_refused(ierr, 'OPTGPU_IN_OFFSETS has the shape (6), but must have (5)')
        call optgpu_fit_run(fit, p, ierr); call ok(ierr)
        call check(all(abs(p - truth) < 1d-8), 'a ragged batch')
        call optgpu_fit_evaluate(fit, truth, curves, ierr); call ok(ierr)
        call check(all(abs(curves - all_y) < 1d-13), 'its values')
        offsets(3) = 60
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'the offsets go from 60 to 33')

        nothing => null()
        call optgpu_fit_set_input(fit, OPTGPU_IN_OFFSETS, nothing, ierr); call ok(ierr)
        call optgpu_fit_evaluate(fit, truth(:, 1), curves, ierr); call ok(ierr)
        call check(all(abs(curves - decay_at(all_x, truth(:, 1))) < 1d-13), 'without offsets a vector is shared again')
    end subroutine

    subroutine a_table_in_real32
        real(real32), target :: table(4), u(3, 2), observed(3, 2)
        real(real32) :: p(1, 2)
        type(optgpu_context) :: ctx
        type(optgpu_model) :: model
        table = [2, 3, 5, 7]
        u = reshape([0, 1, 2, 3, 2, 1], shape(u))
        observed = reshape([4, 6, 10, 21, 15, 9], shape(observed))
        call optgpu_context_create(ctx, ierr); call ok(ierr)
        call optgpu_model_parse(model, 'a*t[u]', 'a', ierr); call ok(ierr)
        call optgpu_fit_create(fit, ctx, model, OPTGPU_F32, ierr); call ok(ierr)
        call optgpu_fit_set_table(fit, 't', table, ierr); call ok(ierr)
        call optgpu_fit_set_variable(fit, 'u', u, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, observed, ierr); call ok(ierr)
        p = 1
        call optgpu_fit_run(fit, p, ierr); call ok(ierr)
        call check(all(abs(p(1, :) - [2, 3]) < 1e-5), 'a table and a variable for each fit')
        call optgpu_fit_destroy(fit)
        call optgpu_model_destroy(model)
        call optgpu_context_destroy(ctx)
    end subroutine
end program
