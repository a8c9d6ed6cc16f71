program curve_fits
    use checking
    implicit none
    integer, parameter :: POINTS = 24
    real(real64), parameter :: START(3) = [1, 1, 0]
    real(real64) :: x(POINTS), y(POINTS), sigma(POINTS), answer(3), errors(3)
    type(optgpu_context) :: ctx
    integer :: ierr

    call seed
    x = grid(POINTS)
    call random_number(y)
    call random_number(sigma)
    y = decay_at(x, [5d0, 0.5d0, 1d0]) + 0.01d0 * (y - 0.5d0)
    sigma = 0.01d0 + 0.01d0 * sigma
    call optgpu_context_create(ctx, ierr); call ok(ierr)
    answer = START
    call optgpu_curve_fit(DECAY, 'a,b,c', x, y, answer, ierr, sigma, errors, ctx); call ok(ierr)
    call check(all(abs(answer - [5d0, 0.5d0, 1d0]) < errors), 'the answer is near the truth')

    call sections_give_the_same_bits
    call real32_is_fitted_in_fp64
    call bad_calls_change_nothing
    call names_and_texts
    call optgpu_context_destroy(ctx)
    call optgpu_context_destroy(ctx)
    call report

contains

    subroutine sections_give_the_same_bits
        type :: sample
            real(real64) :: x, y, sigma
        end type
        type(sample) :: samples(POINTS)
        real(real64) :: table(5, 4 * POINTS), results(2, 12), p(3)
        character(40) :: padded
        integer :: trial, step, first, last
        do trial = 1, 20
            step = pick(1, 4) * merge(1, -1, pick(0, 1) == 0)
            first = merge(1, 4 * POINTS, step > 0)
            last = first + (POINTS - 1) * step
            table = -7
            table(1, first:last:step) = x
            table(3, first:last:step) = y
            table(4, first:last:step) = sigma
            results = -7
            results(1, 9:1:-4) = START
            call optgpu_curve_fit(DECAY, 'a,b,c', table(1, first:last:step), table(3, first:last:step), &
                                  results(1, 9:1:-4), ierr, table(4, first:last:step), results(2, 2:6:2), ctx)
            call check(ierr == OPTGPU_OK .and. all(results(1, 9:1:-4) == answer) .and. &
                       all(results(2, 2:6:2) == errors) .and. count(results /= -7) == 6, 'sections')
        end do
        samples%x = x
        samples%y = y
        samples%sigma = sigma
        p = START
        padded = DECAY
        call optgpu_curve_fit(padded, 'a, b, c  ', samples%x, samples%y, p, sigma=samples%sigma, status=ierr)
        call check(ierr == OPTGPU_OK .and. all(abs(p - answer) < 1d-9), 'components, blanks and no context')
    end subroutine

    subroutine real32_is_fitted_in_fp64
        real(real32) :: p(3), e(3), slope(1)
        p = real(START, real32)
        call optgpu_curve_fit(DECAY, 'a,b,c', real(x), real(y), p, ierr, real(sigma), e, ctx); call ok(ierr)
        call check(all(abs(p / answer - 1) < 1d-6) .and. all(abs(e / errors - 1) < 1d-5), 'real32')
        call optgpu_curve_fit(DECAY, 'a,b,c', real(x), real(y(2:)), p, ierr, errors=e, ctx=ctx)
        call check_refused(ierr, 'x has the shape (24), but must have (23)')
        call check(all(abs(e / errors - 1) < 1d-5), 'a refusal leaves the real32 errors')
        slope = 1e30
        call optgpu_curve_fit('a*x', 'a', [1e-30, 2e-30], [1e20, 2e20], slope, status=ierr)
        call check_fails(ierr, OPTGPU_OVERFLOW, 'outside the range of real32')
        call check(slope(1) == 1e30 .and. optgpu_last_error_index() == 1, 'an overflow leaves the start')
        slope = 1e-30
        call optgpu_curve_fit('a*x', 'a', [1e30, 2e30], [1e-20, 2e-20], slope, status=ierr)
        call check_fails(ierr, OPTGPU_OVERFLOW, 'outside the range of real32')
    end subroutine

    subroutine bad_calls_change_nothing
        real(real64) :: p(3), e(3), bad(POINTS)
        p = START
        e = -7
        call optgpu_curve_fit(DECAY, 'a,b,c', x, y, p(:2), ierr, ctx=ctx)
        call check_refused(ierr, 'values has the shape (2), but must have (3)')
        call optgpu_curve_fit(DECAY, 'a,b,c', x, y, p, ierr, sigma=sigma(:3), ctx=ctx)
        call check_refused(ierr, 'sigma has the shape (3)')
        call optgpu_curve_fit(DECAY, 'a,b,c', x, y, p, ierr, errors=e(:1), ctx=ctx)
        call check_refused(ierr, 'errors has the shape (1)')
        call optgpu_curve_fit(DECAY, 'a,b,c', x(:0), y(:0), p, ierr, errors=e, ctx=ctx)
        call check(ierr == OPTGPU_INVALID_ARGUMENT, 'no points')
        call optgpu_curve_fit('a*exp(-b*x+c', 'a,b,c', x, y, p, ierr, errors=e)
        call check_fails(ierr, OPTGPU_INVALID_FORMULA, ')')
        bad = sigma
        bad(5) = 0
        call optgpu_curve_fit(DECAY, 'a,b,c', x, y, p, ierr, bad, e)
        call check_fails(ierr, OPTGPU_INVALID_DATA, 'sigma is not positive in data row 5')
        call check(optgpu_last_error_index() == 5, 'the error index is a subscript')
        call check(all(p == START) .and. all(e == -7), 'refusals leave the outputs')
    end subroutine

    subroutine names_and_texts
        type(optgpu_model) :: model
        call check(optgpu_library_version() == OPTGPU_VERSION, 'the version')
        call check(optgpu_status_name(OPTGPU_SINGULAR) == 'singular', 'a status')
        call check(optgpu_fit_state_name(OPTGPU_STATE_STALLED) == 'stalled', 'a state')
        call check(len(optgpu_parameter_state_name(OPTGPU_PARAMETER_FIXED)) == len('fixed'), 'no padding')
        call optgpu_model_parse(model, 'up*t[u]+down*v', 'down,up', ierr); call ok(ierr)
        call check(optgpu_model_parameter_count(model) == 2 .and. optgpu_model_variable_count(model) == 2 .and. &
                   optgpu_model_table_count(model) == 1, 'the counts of a model')
        call check(optgpu_model_parameter_name(model, 1) // optgpu_model_variable_name(model, 2) // &
                   optgpu_model_table_name(model, 1) == 'downvt', 'names count from 1')
        call check(len(optgpu_model_parameter_name(model, 0)) == 0, 'no such name')
        call optgpu_model_destroy(model)
        call optgpu_model_from_catalogue(model, optgpu_catalogue_name(1), ierr); call ok(ierr)
        call check(index(optgpu_catalogue_parameters(optgpu_catalogue_name(1)), &
                         optgpu_model_parameter_name(model, 1)) == 1, 'the catalogue')
        call check(index(optgpu_catalogue_formula('gaussian'), 'exp') > 0, 'a formula of the catalogue')
        call optgpu_model_destroy(model)
    end subroutine
end program
