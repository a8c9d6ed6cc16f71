program refusals
    use checking
    implicit none
    integer, parameter :: POINTS = 8, FITS = 4
    real(real64), target :: x(POINTS), y(POINTS, FITS)
    real(real64) :: p(3, FITS)
    type(optgpu_fit) :: fit
    integer :: ierr

    call seed
    x = grid(POINTS)
    y = spread(decay_at(x, [5d0, 0.5d0, 1d0]), 2, FITS)
    p = 1
    call optgpu_fit_set_variable(fit, 'x', x, ierr)
    call check_refused(ierr, 'fit has not been created')
    call optgpu_fit_run(fit, p, ierr)
    call check_refused(ierr, 'fit has not been created')

    call open_decay(fit, OPTGPU_F64)
    call optgpu_fit_run(fit, p, ierr)
    call check_refused(ierr, 'no data are bound')
    call optgpu_fit_set_variable(fit, 'x', x, ierr); call ok(ierr)
    call only_contiguous_sections_are_taken
    call components_are_refused
    call types_and_names
    call shapes
    call check(all(p == 1), 'refusals leave the parameters')
    call optgpu_fit_run(fit, p, ierr); call ok(ierr)
    call check(all(abs(p(2, :) - 0.5d0) < 1d-9), 'the plan still works')
    call optgpu_fit_destroy(fit)
    call optgpu_fit_destroy(fit)
    call report

contains

    ! Each element holds its own position, so a section is contiguous if it counts up by ones.
    subroutine only_contiguous_sections_are_taken
        real(real64), target :: table(-1:2, 0:3)
        real(real64), pointer :: section(:, :)
        real(real64), allocatable :: flat(:)
        integer :: trial, low(2), high(2), step(2), d, taken
        table = reshape([(d, d = 1, size(table))], shape(table))
        taken = 0
        do trial = 1, 3000
            do d = 1, 2
                low(d) = pick(lbound(table, d), ubound(table, d))
                high(d) = pick(lbound(table, d), ubound(table, d))
                step(d) = sign(max(1, pick(-1, 3)), high(d) - low(d))
            end do
            section(3:, -2:) => table(low(1):high(1):step(1), low(2):high(2):step(2))
            flat = reshape(section, [size(section)])
            call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, section, ierr)
            if (all(flat(2:) - flat(:size(flat) - 1) == 1)) then
                call check(ierr == OPTGPU_OK, 'a contiguous section')
                taken = taken + 1
            else
                call check_refused(ierr, 'OPTGPU_IN_OBSERVED is not contiguous')
            end if
        end do
        call check(taken > 100 .and. taken < 2900, 'both kinds of section occur')
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr); call ok(ierr)
    end subroutine

    subroutine components_are_refused
        type :: sample
            real(real64) :: x, y
        end type
        type(sample), target :: samples(POINTS)
        real(real64), target :: covariance(3, 3, 2 * FITS)
        real(real64), pointer :: nothing
        samples = sample(0, 0)
        call optgpu_fit_set_variable(fit, 'x', samples%x, ierr)
        call check_refused(ierr, 'x is not contiguous')
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'x is not contiguous')
        call optgpu_fit_set_variable(fit, 'x', x, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COVARIANCE, covariance(:, :, ::2), ierr)
        call check_refused(ierr, 'OPTGPU_OUT_COVARIANCE is not contiguous')
        nothing => null()
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COVARIANCE, nothing, ierr); call ok(ierr)
    end subroutine

    subroutine types_and_names
        real(real32), target :: narrow(POINTS)
        integer(int64), target :: long_states(FITS)
        real(real32), pointer :: nothing(:)
        real(real32) :: narrow_p(3, FITS)
        narrow = 1
        narrow_p = 1
        nothing => null()
        call optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, narrow, ierr)
        call check_refused(ierr, 'OPTGPU_IN_SIGMA is real(real32), but must be real(real64)')
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'OPTGPU_IN_SIGMA is real(real32)')
        call optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, nothing, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, long_states, ierr)
        call check_refused(ierr, 'OPTGPU_OUT_STATE is integer(int64), but must be integer(int32)')
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, nothing, ierr); call ok(ierr)
        call optgpu_fit_run(fit, narrow_p, ierr)
        call check_refused(ierr, 'parameters is real(real32), but must be real(real64)')
        call optgpu_fit_set_variable(fit, 'z', x, ierr)
        call check_refused(ierr, "no data variable 'z'")
        call optgpu_fit_set_input(fit, 99, x, ierr)
        call check_refused(ierr, 'which is 99')
    end subroutine

    subroutine shapes
        real(real64), target :: transposed(FITS, 3), cost, lower(2), empty(0)
        real(real64), pointer :: nothing(:)
        real(real64) :: curves(POINTS, FITS - 1)
        nothing => null()
        lower = 0
        call optgpu_fit_run(fit, p(:2, :), ierr)
        call check_refused(ierr, 'parameters has the shape (2, 4), but must have (3, 4)')
        call optgpu_fit_run(fit, p(:, 1), ierr)
        call check_refused(ierr, 'OPTGPU_IN_OBSERVED has the shape (8, 4), but must have (8, 1)')
        call optgpu_fit_run(fit, p, ierr, points=POINTS + 1)
        call check_refused(ierr, 'x has the shape (8), but must have (9)')
        call optgpu_fit_evaluate(fit, p, curves, ierr)
        call check_refused(ierr, 'values has the shape (8, 3), but must have (8, 4)')
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, transposed, ierr); call ok(ierr)
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'OPTGPU_OUT_STDERR has the shape (4, 3), but must have (3, 4)')
        call optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, nothing, ierr); call ok(ierr)
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COST, cost, ierr); call ok(ierr)
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'OPTGPU_OUT_COST has the shape (), but must have (4)')
        call optgpu_fit_set_output(fit, OPTGPU_OUT_COST, nothing, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, lower, ierr); call ok(ierr)
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'OPTGPU_IN_LOWER has the shape (2), but must have (3)')
        call optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, nothing, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, empty, ierr); call ok(ierr)
        call optgpu_fit_run(fit, p, ierr)
        call check_refused(ierr, 'OPTGPU_IN_SIGMA has the shape (0), but must have (8)')
        call optgpu_fit_set_input(fit, OPTGPU_IN_SIGMA, nothing, ierr); call ok(ierr)
    end subroutine
end program
