! On a GPU the host cannot read these arrays, so a hidden copy of one ends the program.
program devices
    use, intrinsic :: iso_c_binding, only: c_loc
    use checking
    implicit none
    type(optgpu_context) :: ctx
    integer :: ierr

    call optgpu_context_create(ctx, ierr, 'abacus')
    call check_refused(ierr, 'abacus')
    call optgpu_context_create(ctx, ierr); call ok(ierr)
    call a_fit_and_a_product
    call memory_is_checked
    call queries
    call a_scaler_and_the_c_calls
    call optgpu_context_destroy(ctx)
    call report

contains

    subroutine a_fit_and_a_product
        real(real64), pointer :: x(:), y(:, :), p(:, :), square(:, :)
        real(real64) :: truth(3, 2), answers(6, 2), gram(2, 2)
        type(optgpu_model) :: model
        type(optgpu_fit) :: fit
        integer(int64) :: bytes, path
        truth = reshape([5d0, 0.5d0, 1d0, 2d0, 1.5d0, 0d0], [3, 2])
        call optgpu_malloc(ctx, x, [12], ierr); call ok(ierr)
        call optgpu_malloc(ctx, y, [12, 2], ierr); call ok(ierr)
        call optgpu_malloc(ctx, p, shape(truth), ierr); call ok(ierr)
        call optgpu_malloc(ctx, square, [2, 2], ierr); call ok(ierr)
        call optgpu_copy(ctx, x, grid(12), ierr); call ok(ierr)
        call optgpu_copy(ctx, p, truth, ierr); call ok(ierr)

        call optgpu_model_parse(model, DECAY, 'a,b,c', ierr); call ok(ierr)
        call optgpu_fit_create(fit, ctx, model, OPTGPU_F64, ierr); call ok(ierr)
        call optgpu_fit_set_variable(fit, 'x', x, ierr); call ok(ierr)
        call optgpu_fit_evaluate(fit, p, y, ierr); call ok(ierr)
        call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr); call ok(ierr)
        call optgpu_copy(ctx, p, 1.2d0 * truth, ierr); call ok(ierr)
        call optgpu_fit_run(fit, p, ierr); call ok(ierr)
        call optgpu_copy(ctx, answers(::2, :), p, ierr); call ok(ierr)
        call check(all(abs(answers(::2, :) - truth) < 1d-9), 'a plan of device arrays')
        call optgpu_fit_get_statistic(fit, OPTGPU_FIT_PATH, path, ierr); call ok(ierr)
        call check((path == OPTGPU_PATH_AUTO) .eqv. (optgpu_context_device(ctx) == 'cpu'), 'its path')
        call optgpu_fit_destroy(fit)
        call optgpu_model_destroy(model)

        answers(:3, 1) = 1
        call optgpu_curve_fit(DECAY, 'a,b,c', x, y(:, 2), answers(:3, 1), ierr, ctx=ctx); call ok(ierr)
        call check(all(abs(answers(:3, 1) - truth(:, 2)) < 1d-9), 'a column in one call')
        call optgpu_gemm(ctx, p, p, square, ierr, transa='T'); call ok(ierr)
        call optgpu_synchronize(ctx, ierr); call ok(ierr)
        call optgpu_copy(ctx, gram, square, ierr); call ok(ierr)
        call check(all(abs(gram - matmul(transpose(truth), truth)) < 1d-8), 'a product')

        call optgpu_free(ctx, x, ierr); call ok(ierr)
        call optgpu_free(ctx, y, ierr); call ok(ierr)
        call optgpu_free(ctx, p, ierr); call ok(ierr)
        call optgpu_free(ctx, square, ierr); call ok(ierr)
        call optgpu_free(ctx, square, ierr); call ok(ierr)
        call optgpu_trim(ctx, ierr); call ok(ierr)
        call optgpu_context_get_statistic(ctx, OPTGPU_STAT_BYTES_IN_USE, bytes, ierr); call ok(ierr)
        call check(bytes == 0 .and. .not. associated(x), 'all is freed')
    end subroutine

    subroutine memory_is_checked
        integer(int32), pointer :: stack(:, :, :)
        integer(int32) :: host(2, 3, 4), back(2, 3, 4), i
        call optgpu_malloc(ctx, stack, [2, -3, -4], ierr)
        call check_refused(ierr, 'extents must be positive')
        call optgpu_malloc(ctx, stack, [huge(1), huge(1), 4], ierr)
        call check_refused(ierr, 'too large')
        call check(.not. associated(stack), 'a refusal gives no array')
        host = reshape([(i, i = 1, size(host))], shape(host))
        call optgpu_malloc(ctx, stack, shape(host), ierr); call ok(ierr)
        call optgpu_copy(ctx, stack, host(:, :, 2:), ierr)
        call check_refused(ierr, 'to has the shape (2, 3, 4), but must have (2, 3, 3)')
        call optgpu_copy(ctx, stack, host, ierr); call ok(ierr)
        call optgpu_copy(ctx, back, stack, ierr); call ok(ierr)
        call check(all(back == host), 'integers go and come back')
        call optgpu_free(ctx, stack, ierr); call ok(ierr)
    end subroutine

    subroutine queries
        character(:), allocatable :: text
        integer(int64) :: units
        integer :: count
        call optgpu_device_count(count, ierr); call ok(ierr)
        call optgpu_device_id(1, text, ierr); call ok(ierr)
        call check(count >= 1 .and. text == 'cpu' .and. len(text) == 3, 'the first device')
        call optgpu_device_id(count + 1, text, ierr)
        call check(ierr == OPTGPU_INVALID_ARGUMENT .and. len(text) == 0, 'one past the last')
        call optgpu_device_get_text('cpu', OPTGPU_DEVICE_ARCHITECTURE, text, ierr); call ok(ierr)
        call optgpu_device_get_int('cpu ', OPTGPU_DEVICE_COMPUTE_UNITS, units, ierr); call ok(ierr)
        call check(len(text) > 0 .and. units > 0, 'its properties')
    end subroutine

    subroutine a_scaler_and_the_c_calls
        type(optgpu_amp_scaler) :: scaler
        type(optgpu_fit) :: fit
        real(real64) :: saved(OPTGPU_AMP_KEY_COUNT), value, norm
        real(real32), target :: gradient(2)
        call optgpu_amp_scaler_create(scaler, ierr); call ok(ierr)
        call optgpu_amp_scaler_set(scaler, OPTGPU_AMP_SCALE, 8d0, ierr); call ok(ierr)
        call optgpu_amp_scaler_save(scaler, saved, ierr); call ok(ierr)
        call optgpu_amp_scaler_update(scaler, .true., ierr); call ok(ierr)
        call check(optgpu_amp_scaler_scale(scaler) == 4, 'an overflow halves the scale')
        call optgpu_amp_scaler_restore(scaler, saved, ierr); call ok(ierr)
        call optgpu_amp_scaler_get(scaler, OPTGPU_AMP_SCALE, value, ierr); call ok(ierr)
        call check(value == 8, 'the scale is restored')
        call optgpu_fit_set_scaler(fit, scaler, ierr)
        call check_refused(ierr, 'fit')
        call optgpu_amp_scaler_destroy(scaler)

        gradient = [3, 4]
        call ok(optgpu_c_amp_clip_norm(ctx%ptr, OPTGPU_F32, 2_int64, c_loc(gradient), 1d0, norm))
        call check(abs(norm - 5) < 1d-6 .and. all(abs(gradient - [0.6, 0.8]) < 1e-6), 'a C call')
        call ok(optgpu_c_amp_clip_norm(ctx%ptr, OPTGPU_F32, 2_int64, c_loc(gradient), 0.5d0))
        call check(all(abs(gradient - [0.3, 0.4]) < 1e-6), 'an absent argument is NULL')
    end subroutine
end program
