! Fortran procedures with their data, behind the functions that C calls.
module optgpu_callbacks
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use optgpu_mirror
    implicit none
    private
    public :: optgpu_evaluate_real32, optgpu_evaluate_real64, optgpu_progress
    public :: create_c_model, set_c_progress

    ! What one call is for. Fits and rows count from 1.
    type, public :: optgpu_request
        integer(int64) :: fit, first_row, last_row
        type(c_ptr) :: stream
    end type

    ! `flag` arrives as 0. A positive value says that the model is undefined, and a negative one stops the run.
    abstract interface
        subroutine optgpu_evaluate_real64(user, request, parameters, values, jacobian, flag)
            import
            class(*), intent(inout) :: user
            type(optgpu_request), intent(in) :: request
            real(real64), intent(in) :: parameters(:)
            real(real64), intent(out) :: values(:)
            real(real64), intent(out), optional :: jacobian(:, :)
            integer, intent(inout) :: flag
        end subroutine

        subroutine optgpu_evaluate_real32(user, request, parameters, values, jacobian, flag)
            import
            class(*), intent(inout) :: user
            type(optgpu_request), intent(in) :: request
            real(real32), intent(in) :: parameters(:)
            real(real32), intent(out) :: values(:)
            real(real32), intent(out), optional :: jacobian(:, :)
            integer, intent(inout) :: flag
        end subroutine

        ! `cancel` arrives false.
        subroutine optgpu_progress(user, fits_done, fits, iterations, cost, cancel)
            import
            class(*), intent(inout) :: user
            integer(int64), intent(in) :: fits_done, fits, iterations
            real(real64), intent(in) :: cost
            logical, intent(inout) :: cancel
        end subroutine
    end interface

    ! The `user` of a callback that was given none.
    type :: no_data
        integer :: unused = 0
    end type
    type(no_data), target :: nothing

    type, public :: closure
        class(*), pointer :: user => null()
        procedure(optgpu_evaluate_real64), pointer, nopass :: evaluate_real64 => null()
        procedure(optgpu_evaluate_real32), pointer, nopass :: evaluate_real32 => null()
        procedure(optgpu_progress), pointer, nopass :: progress => null()
        integer(int64) :: parameter_count = 0
        integer(c_int) :: flags = 0
    end type

contains

    ! C keeps the closure's address, here and below. `checked` has the compiler compare a function with its C type.
    integer function create_c_model(model, callback) result(status)
        type(c_ptr), intent(out) :: model
        type(closure), pointer, intent(in) :: callback
        procedure(optgpu_c_evaluate_fn), pointer :: checked
        checked => evaluate_for_c
        if (.not. associated(callback%user)) callback%user => nothing
        status = optgpu_c_model_from_callback(model, callback%parameter_count, c_funloc(checked), &
                                              c_loc(callback), callback%flags)
    end function

    integer function set_c_progress(fit, callback) result(status)
        type(c_ptr), intent(in) :: fit
        type(closure), pointer, intent(in) :: callback
        procedure(optgpu_c_progress_fn), pointer :: checked
        type(c_funptr) :: entrance
        checked => progress_for_c
        if (.not. associated(callback%user)) callback%user => nothing
        entrance = c_null_funptr
        if (associated(callback%progress)) entrance = c_funloc(checked)
        status = optgpu_c_fit_set_progress(fit, entrance, c_loc(callback))
    end function

    recursive integer(c_int) function progress_for_c(user, fits_done, fits, iterations, cost) bind(c, name='')
        type(c_ptr), value :: user
        integer(c_int64_t), value :: fits_done, fits, iterations
        real(c_double), value :: cost
        type(closure), pointer :: callback
        logical :: cancel
        call c_f_pointer(user, callback)
        cancel = .false.
        call callback%progress(callback%user, fits_done, fits, iterations, cost, cancel)
        progress_for_c = merge(1_c_int, 0_c_int, cancel)
    end function

    ! A request for several fits becomes a call for each.
    recursive integer(c_int) function evaluate_for_c(user, wanted, parameters, values, jacobian) bind(c, name='')
        type(c_ptr), value :: user, wanted, parameters, values, jacobian
        type(closure), pointer :: callback
        type(optgpu_request) :: request
        integer(int64) :: n, rows, fits, k
        integer :: flag
        call c_f_pointer(user, callback)
        n = callback%parameter_count
        rows = optgpu_c_request_row_count(wanted)
        fits = optgpu_c_request_fit_count(wanted)
        request%first_row = optgpu_c_request_first_row(wanted) + 1
        request%last_row = request%first_row + rows - 1
        request%stream = optgpu_c_request_stream(wanted)
        flag = 0
        do k = 1, fits
            request%fit = optgpu_c_request_fit(wanted, k - 1) + 1
            if (associated(callback%evaluate_real64)) call evaluate_real64
            if (associated(callback%evaluate_real32)) call evaluate_real32
            if (flag /= 0) exit
        end do
        evaluate_for_c = int(max(-1, min(1, flag)), c_int)
    contains
        recursive subroutine evaluate_real64
            real(real64), pointer :: p(:, :), y(:, :), j(:, :, :)
            call c_f_pointer(parameters, p, [n, fits])
            call c_f_pointer(values, y, [rows, fits])
            if (c_associated(jacobian)) then
                call c_f_pointer(jacobian, j, [rows, n, fits])
                call callback%evaluate_real64(callback%user, request, p(:, k), y(:, k), j(:, :, k), flag)
            else
                call callback%evaluate_real64(callback%user, request, p(:, k), y(:, k), flag=flag)
            end if
        end subroutine

        recursive subroutine evaluate_real32
            real(real32), pointer :: p(:, :), y(:, :), j(:, :, :)
            call c_f_pointer(parameters, p, [n, fits])
            call c_f_pointer(values, y, [rows, fits])
            if (c_associated(jacobian)) then
                call c_f_pointer(jacobian, j, [rows, n, fits])
                call callback%evaluate_real32(callback%user, request, p(:, k), y(:, k), j(:, :, k), flag)
            else
                call callback%evaluate_real32(callback%user, request, p(:, k), y(:, k), flag=flag)
            end if
        end subroutine
    end function
end module
