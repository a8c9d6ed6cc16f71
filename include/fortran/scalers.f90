! The loss scaler of mixed precision.
module optgpu_scalers
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use optgpu_mirror
    implicit none
    private
    public :: optgpu_amp_scaler_create, optgpu_amp_scaler_destroy, optgpu_amp_scaler_update
    public :: optgpu_amp_scaler_scale, optgpu_amp_scaler_set, optgpu_amp_scaler_get
    public :: optgpu_amp_scaler_save, optgpu_amp_scaler_restore

    type, public :: optgpu_amp_scaler
        type(c_ptr) :: ptr = c_null_ptr
    end type

contains

    subroutine optgpu_amp_scaler_create(scaler, status)
        type(optgpu_amp_scaler), intent(out) :: scaler
        integer, intent(out) :: status
        status = optgpu_c_amp_scaler_create(scaler%ptr)
    end subroutine

    subroutine optgpu_amp_scaler_destroy(scaler)
        type(optgpu_amp_scaler), intent(inout) :: scaler
        call optgpu_c_amp_scaler_destroy(scaler%ptr)
        scaler = optgpu_amp_scaler()
    end subroutine

    subroutine optgpu_amp_scaler_update(scaler, overflow, status)
        type(optgpu_amp_scaler), intent(in) :: scaler
        logical, intent(in) :: overflow
        integer, intent(out) :: status
        status = optgpu_c_amp_scaler_update(scaler%ptr, merge(1_c_int, 0_c_int, overflow))
    end subroutine

    real(real64) function optgpu_amp_scaler_scale(scaler)
        type(optgpu_amp_scaler), intent(in) :: scaler
        optgpu_amp_scaler_scale = optgpu_c_amp_scaler_scale(scaler%ptr)
    end function

    subroutine optgpu_amp_scaler_set(scaler, key, value, status)
        type(optgpu_amp_scaler), intent(in) :: scaler
        integer(c_int), intent(in) :: key
        real(real64), intent(in) :: value
        integer, intent(out) :: status
        status = optgpu_c_amp_scaler_set(scaler%ptr, key, value)
    end subroutine

    subroutine optgpu_amp_scaler_get(scaler, key, value, status)
        type(optgpu_amp_scaler), intent(in) :: scaler
        integer(c_int), intent(in) :: key
        real(real64), intent(inout) :: value
        integer, intent(out) :: status
        status = optgpu_c_amp_scaler_get(scaler%ptr, key, value)
    end subroutine

    subroutine optgpu_amp_scaler_save(scaler, values, status)
        type(optgpu_amp_scaler), intent(in) :: scaler
        real(real64), intent(inout) :: values(:)
        integer, intent(out) :: status
        status = optgpu_c_amp_scaler_save(scaler%ptr, size(values, kind=int64), values)
    end subroutine

    subroutine optgpu_amp_scaler_restore(scaler, values, status)
        type(optgpu_amp_scaler), intent(in) :: scaler
        real(real64), intent(in) :: values(:)
        integer, intent(out) :: status
        status = optgpu_c_amp_scaler_restore(scaler%ptr, size(values, kind=int64), values)
    end subroutine
end module
