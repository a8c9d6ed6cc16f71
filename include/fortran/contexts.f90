! Contexts, and the devices that they can be made for.
module optgpu_contexts
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64
    use optgpu_mirror
    use optgpu_text
    implicit none
    private
    public :: optgpu_context_create, optgpu_context_destroy, optgpu_context_device
    public :: optgpu_context_get_statistic, optgpu_synchronize, optgpu_trim
    public :: optgpu_device_count, optgpu_device_id, optgpu_device_get_text, optgpu_device_get_int

    type, public :: optgpu_context
        type(c_ptr) :: ptr = c_null_ptr
    end type

contains

    ! Without `device` it is $OPTGPU_DEVICE, or else 'auto'.
    subroutine optgpu_context_create(ctx, status, device)
        type(optgpu_context), intent(out) :: ctx
        integer, intent(out) :: status
        character(*), intent(in), optional :: device
        if (present(device)) then
            status = optgpu_c_context_create(ctx%ptr, c_text(device))
        else
            status = optgpu_c_context_create(ctx%ptr)
        end if
    end subroutine

    subroutine optgpu_context_destroy(ctx)
        type(optgpu_context), intent(inout) :: ctx
        call optgpu_c_context_destroy(ctx%ptr)
        ctx = optgpu_context()
    end subroutine

    function optgpu_context_device(ctx) result(text)
        type(optgpu_context), intent(in) :: ctx
        character(length_of(optgpu_c_context_device(ctx%ptr))) :: text
        text = text_at(optgpu_c_context_device(ctx%ptr))
    end function

    subroutine optgpu_context_get_statistic(ctx, key, value, status)
        type(optgpu_context), intent(in) :: ctx
        integer(c_int), intent(in) :: key
        integer(int64), intent(inout) :: value
        integer, intent(out) :: status
        status = optgpu_c_context_get_statistic(ctx%ptr, key, value)
    end subroutine

    subroutine optgpu_synchronize(ctx, status)
        type(optgpu_context), intent(in) :: ctx
        integer, intent(out) :: status
        status = optgpu_c_synchronize(ctx%ptr)
    end subroutine

    subroutine optgpu_trim(ctx, status)
        type(optgpu_context), intent(in) :: ctx
        integer, intent(out) :: status
        status = optgpu_c_trim(ctx%ptr)
    end subroutine

    subroutine optgpu_device_count(count, status)
        integer, intent(out) :: count, status
        integer(int64) :: devices
        devices = 0
        status = optgpu_c_device_count(devices)
        count = int(devices)
    end subroutine

    ! The CPU is number 1.
    subroutine optgpu_device_id(number, id, status)
        integer, intent(in) :: number
        character(:), allocatable, intent(out) :: id
        integer, intent(out) :: status
        character(OPTGPU_DEVICE_TEXT_BYTES) :: buffer
        buffer = c_null_char
        status = optgpu_c_device_id(number - 1_int64, buffer, len(buffer, int64))
        id = text_in(buffer)
    end subroutine

    subroutine optgpu_device_get_text(device, key, text, status)
        character(*), intent(in) :: device
        integer(c_int), intent(in) :: key
        character(:), allocatable, intent(out) :: text
        integer, intent(out) :: status
        character(OPTGPU_DEVICE_TEXT_BYTES) :: buffer
        buffer = c_null_char
        status = optgpu_c_device_get_text(c_text(device), key, buffer, len(buffer, int64))
        text = text_in(buffer)
    end subroutine

    subroutine optgpu_device_get_int(device, key, value, status)
        character(*), intent(in) :: device
        integer(c_int), intent(in) :: key
        integer(int64), intent(inout) :: value
        integer, intent(out) :: status
        status = optgpu_c_device_get_int(c_text(device), key, value)
    end subroutine
end module
