! Texts on their way to and from C.
!
! No function of this library returns an allocatable string, because gfortran keeps such a result's length in
! a static variable that threads would share.
module optgpu_text
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: c_text, length_of, text_at, text_in

    interface
        pure integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    pure function c_text(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1) :: c_text
        c_text = trim(text) // c_null_char
    end function

    ! NULL is an empty text.
    pure integer function length_of(address)
        type(c_ptr), intent(in) :: address
        length_of = 0
        if (c_associated(address)) length_of = int(strlen(address))
    end function

    function text_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(length_of(address)) :: text
        character(kind=c_char), pointer :: letters(:)
        if (len(text) == 0) return
        call c_f_pointer(address, letters, [len(text)])
        text = transfer(letters, text)
    end function

    pure function text_in(buffer) result(text)
        character(*), intent(in) :: buffer
        character(max(0, index(buffer, c_null_char) - 1)) :: text
        text = buffer
    end function
end module
