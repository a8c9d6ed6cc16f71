! A plan, which remembers the types and shapes of its arrays so that a run can check them and take its sizes.
module optgpu_plans
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use optgpu_bindings
    use optgpu_callbacks
    use optgpu_checks
    use optgpu_contexts
    use optgpu_mirror
    use optgpu_models
    use optgpu_scalers
    use optgpu_views
    implicit none
    private
    public :: optgpu_fit_create, optgpu_fit_destroy, optgpu_fit_set_int, optgpu_fit_set_real
    public :: optgpu_fit_set_progress, optgpu_fit_set_scaler, optgpu_fit_get_statistic
    public :: bind_array, prepare_call

    ! Each call uses the arrays of those before it, and more.
    integer, parameter, public :: TO_EVALUATE = 1, TO_CHECK = 2, TO_RUN = 3

    type :: plan_state
        type(c_ptr) :: ctx
        character(ELEMENT_LETTERS) :: real_element
        integer(int64) :: parameter_count
        type(binding), allocatable :: bindings(:)
        type(closure) :: model, progress
    end type

    type, public :: optgpu_fit
        type(c_ptr) :: ptr = c_null_ptr
        type(plan_state), pointer, private :: state => null()
    end type

    interface optgpu_fit_set_int
        module procedure set_int32, set_int64
    end interface

    interface optgpu_fit_set_real
        module procedure set_real32, set_real64
    end interface

contains

    subroutine optgpu_fit_create(fit, ctx, model, type, status)
        type(optgpu_fit), intent(out) :: fit
        type(optgpu_context), intent(in) :: ctx
        type(optgpu_model), intent(in) :: model
        integer(c_int), intent(in) :: type
        integer, intent(out) :: status
        type(c_ptr) :: own_model
        allocate (fit%state)
        allocate (fit%state%bindings(0))
        fit%state%ctx = ctx%ptr
        fit%state%real_element = merge('real(real64)', 'real(real32)', type == OPTGPU_F64)
        fit%state%parameter_count = optgpu_model_parameter_count(model)
        call copy_callback(model, fit%state%model)
        status = OPTGPU_OK
        if (associated(fit%state%model%evaluate_real64) .and. type == OPTGPU_F32) &
            call refuse('the callback is real64, so type must be OPTGPU_F64', status)
        if (associated(fit%state%model%evaluate_real32) .and. type == OPTGPU_F64) &
            call refuse('the callback is real32, so type must be OPTGPU_F32', status)
        if (fit%state%model%parameter_count == 0) then
            status = optgpu_c_fit_create(fit%ptr, ctx%ptr, model%ptr, type)
        else if (status == OPTGPU_OK) then
            status = create_c_model(own_model, fit%state%model)
            if (status == OPTGPU_OK) status = optgpu_c_fit_create(fit%ptr, ctx%ptr, own_model, type)
            call optgpu_c_model_destroy(own_model)
        end if
        if (status /= OPTGPU_OK) call optgpu_fit_destroy(fit)
    end subroutine

    subroutine optgpu_fit_destroy(fit)
        type(optgpu_fit), intent(inout) :: fit
        call optgpu_c_fit_destroy(fit%ptr)
        if (associated(fit%state)) deallocate (fit%state)
        fit%ptr = c_null_ptr
    end subroutine

    subroutine set_int64(fit, key, value, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: key
        integer(int64), intent(in) :: value
        integer, intent(out) :: status
        status = optgpu_c_fit_set_int(fit%ptr, key, value)
    end subroutine

    subroutine set_int32(fit, key, value, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: key
        integer(int32), intent(in) :: value
        integer, intent(out) :: status
        call set_int64(fit, key, int(value, int64), status)
    end subroutine

    subroutine set_real64(fit, key, value, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: key
        real(real64), intent(in) :: value
        integer, intent(out) :: status
        status = optgpu_c_fit_set_real(fit%ptr, key, value)
    end subroutine

    subroutine set_real32(fit, key, value, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: key
        real(real32), intent(in) :: value
        integer, intent(out) :: status
        call set_real64(fit, key, real(value, real64), status)
    end subroutine

    ! Without `progress` it removes the callback. `user` is borrowed, so it must be a TARGET.
    subroutine optgpu_fit_set_progress(fit, status, progress, user)
        type(optgpu_fit), intent(in) :: fit
        integer, intent(out) :: status
        procedure(optgpu_progress), optional :: progress
        class(*), intent(inout), target, optional :: user
        call require_plan(fit, status)
        if (status /= OPTGPU_OK) return
        fit%state%progress = closure()
        if (present(progress)) fit%state%progress%progress => progress
        if (present(user)) fit%state%progress%user => user
        status = set_c_progress(fit%ptr, fit%state%progress)
    end subroutine

    ! A scaler that has not been created removes it.
    subroutine optgpu_fit_set_scaler(fit, scaler, status)
        type(optgpu_fit), intent(in) :: fit
        type(optgpu_amp_scaler), intent(in) :: scaler
        integer, intent(out) :: status
        status = optgpu_c_fit_set_scaler(fit%ptr, scaler%ptr)
    end subroutine

    subroutine optgpu_fit_get_statistic(fit, key, value, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: key
        integer(int64), intent(inout) :: value
        integer, intent(out) :: status
        status = optgpu_c_fit_get_statistic(fit%ptr, key, value)
    end subroutine

    subroutine require_plan(fit, status)
        type(optgpu_fit), intent(in) :: fit
        integer, intent(out) :: status
        status = OPTGPU_OK
        if (.not. associated(fit%state)) call refuse('fit has not been created', status)
    end subroutine

    ! An array of the wrong type or layout is remembered, so that a run refuses it too. Otherwise a caller who
    ! overlooked the status would get a fit without its sigma, or of the data that were bound before.
    subroutine bind_array(fit, role, view, status)
        type(optgpu_fit), intent(in) :: fit
        type(binding), intent(in) :: role
        type(array_view), intent(in) :: view
        integer, intent(out) :: status
        type(binding), allocatable :: longer(:)
        integer :: k
        call require_plan(fit, status)
        if (status == OPTGPU_OK) status = pass_to_c(role, fit%ptr, ragged=.false.)
        if (status /= OPTGPU_OK) return
        do k = 1, size(fit%state%bindings)
            if (fit%state%bindings(k)%setter == role%setter .and. fit%state%bindings(k)%name == role%name) exit
        end do
        if (k > size(fit%state%bindings)) then
            allocate (longer(k))
            longer(:k - 1) = fit%state%bindings
            longer(k) = role
            call move_alloc(longer, fit%state%bindings)
        end if
        fit%state%bindings(k)%view = view
        if (view%rank < 0) return
        call check_elements(fit%state%bindings(k), fit%state%real_element, status)
        if (status == OPTGPU_OK) status = pass_to_c(fit%state%bindings(k), fit%ptr, ragged=.false.)
    end subroutine

    logical function is_used(b, purpose)
        type(binding), intent(in) :: b
        integer, intent(in) :: purpose
        is_used = b%view%rank >= 0
        if (b%setter == AN_INPUT .and. b%extent /= THE_OFFSETS) is_used = is_used .and. purpose >= TO_CHECK
        if (b%setter == AN_OUTPUT) is_used = is_used .and. purpose >= TO_RUN
    end function

    ! Checks the plan's arrays against the parameters and each other. The number of points comes from the offsets,
    ! from `points`, from the values that an evaluation is to write, or from the first per-point array.
    subroutine prepare_call(fit, purpose, element, extents, sizes, status, points, results)
        type(optgpu_fit), intent(in) :: fit
        integer, intent(in) :: purpose
        character(*), intent(in) :: element
        integer(int64), intent(in) :: extents(:)
        type(run_sizes), intent(out) :: sizes
        integer, intent(out) :: status
        integer, intent(in), optional :: points
        type(array_view), intent(in), optional :: results
        integer :: k
        call require_plan(fit, status)
        if (status /= OPTGPU_OK) return
        sizes = run_sizes(fit%state%parameter_count, product(extents(2:)))
        if (element /= fit%state%real_element) &
            call refuse('parameters is ' // element // ', but must be ' // trim(fit%state%real_element), status)
        call require_shape('parameters', extents, [sizes%parameters, extents(2:)], status)
        if (present(points)) sizes%points = points
        if (present(results)) sizes%points = results%extents(1)
        associate (bindings => fit%state%bindings)
            do k = 1, size(bindings)
                if (.not. is_used(bindings(k), purpose)) cycle
                call check_elements(bindings(k), fit%state%real_element, status)
                if (bindings(k)%extent == THE_OFFSETS) call read_offsets(fit%state, bindings(k), sizes, status)
                if (bindings(k)%extent == PER_POINT .and. sizes%points < 0 .and. .not. present(points)) &
                    sizes%points = bindings(k)%view%extents(1)
            end do
            if (sizes%points < 0) &
                call refuse('no data are bound, and `points` is missing or negative', status)
            do k = 1, size(bindings)
                if (.not. is_used(bindings(k), purpose)) cycle
                call check_shape(bindings(k), sizes, status)
                if (status == OPTGPU_OK) status = pass_to_c(bindings(k), fit%ptr, sizes%ragged_points >= 0)
            end do
        end associate
        if (present(results)) &
            call check_shape(binding(AN_OUTPUT, 0, 'values', PER_POINT, element, results), sizes, status)
    end subroutine

    ! They may be on a device. C refuses them if they are negative or decrease.
    subroutine read_offsets(state, b, sizes, status)
        type(plan_state), intent(in) :: state
        type(binding), intent(in) :: b
        type(run_sizes), intent(inout) :: sizes
        integer, intent(inout) :: status
        integer(int64), allocatable, target :: offsets(:)
        call check_shape(b, sizes, status)
        if (status /= OPTGPU_OK) return
        allocate (offsets(0:sizes%fits))
        status = optgpu_c_copy(state%ctx, c_loc(offsets), b%view%address, (sizes%fits + 1) * c_sizeof(offsets(0)))
        if (status /= OPTGPU_OK) return
        offsets = max(offsets, 0_int64)
        sizes%ragged_points = offsets(sizes%fits)
        sizes%points = max(0_int64, maxval(offsets(1:) - offsets(:sizes%fits - 1)))
    end subroutine
end module
