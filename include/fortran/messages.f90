! The calling thread's latest failure, and the names of versions, statuses and states.
module optgpu_messages
    use, intrinsic :: iso_fortran_env, only: int32, int64
    use optgpu_mirror
    use optgpu_text
    implicit none
    private
    public :: optgpu_last_error, optgpu_last_error_index, optgpu_library_version
    public :: optgpu_status_name, optgpu_fit_state_name, optgpu_parameter_state_name

contains

    function optgpu_last_error() result(text)
        character(length_of(optgpu_c_last_error())) :: text
        text = text_at(optgpu_c_last_error())
    end function

    ! A subscript: it counts from 1, and is 0 if the message has no index.
    integer(int64) function optgpu_last_error_index()
        optgpu_last_error_index = optgpu_c_last_error_index() + 1
    end function

    function optgpu_library_version() result(text)
        character(length_of(optgpu_c_library_version())) :: text
        text = text_at(optgpu_c_library_version())
    end function

    function optgpu_status_name(status) result(text)
        integer, intent(in) :: status
        character(length_of(optgpu_c_status_name(status))) :: text
        text = text_at(optgpu_c_status_name(status))
    end function

    function optgpu_fit_state_name(state) result(text)
        integer(int32), intent(in) :: state
        character(length_of(optgpu_c_fit_state_name(state))) :: text
        text = text_at(optgpu_c_fit_state_name(state))
    end function

    function optgpu_parameter_state_name(state) result(text)
        integer(int32), intent(in) :: state
        character(length_of(optgpu_c_parameter_state_name(state))) :: text
        text = text_at(optgpu_c_parameter_state_name(state))
    end function
end module
