! Fits 200,000 noisy decays at once in real32, on the best device.
program batch
    use optgpu
    implicit none
    integer, parameter :: points = 32, fits = 200000
    ! The plan keeps the addresses of the arrays that are bound to it, so they are targets.
    real, allocatable, target :: t(:), y(:, :)
    integer, allocatable, target :: states(:)
    real, allocatable :: rates(:), p(:, :)
    type(optgpu_context) :: ctx
    type(optgpu_model) :: model
    type(optgpu_fit) :: fit
    integer :: ierr, i

    allocate (t(points), y(points, fits), states(fits), rates(fits), p(3, fits))
    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(rates)
    call random_number(y)
    t = [(0.25 * i, i = 0, points - 1)]
    rates = 0.5 + rates
    do i = 1, fits
        y(:, i) = 5 * exp(-rates(i) * t) + 1 + 0.1 * (y(:, i) - 0.5)
        p(:, i) = [y(1, i), 1.0, 0.0]
    end do

    call optgpu_context_create(ctx, ierr)
    if (ierr == OPTGPU_OK) call optgpu_model_parse(model, 'a*exp(-b*t)+c', 'a,b,c', ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_create(fit, ctx, model, OPTGPU_F32, ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_set_variable(fit, 't', t, ierr)            ! all fits share a vector
    if (ierr == OPTGPU_OK) call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr) ! a column for each fit
    if (ierr == OPTGPU_OK) call optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, states, ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_run(fit, p, ierr)
    if (ierr /= OPTGPU_OK .and. ierr /= OPTGPU_NOT_CONVERGED) error stop optgpu_last_error()

    print '(2a)', 'device: ', optgpu_context_device(ctx)
    print '(a, i0, a, i0)', 'converged: ', count(states == OPTGPU_STATE_CONVERGED), ' of ', fits
    print '(a, f6.4)', 'rms error of b: ', norm2(p(2, :) - rates) / sqrt(real(fits))
    call optgpu_fit_destroy(fit)
    call optgpu_model_destroy(model)
    call optgpu_context_destroy(ctx)
    deallocate (t, y, states, rates, p)
end program
