! The checks that only Fortran can make. Each does nothing after an earlier failure, so they can be chained.
module optgpu_checks
    use, intrinsic :: iso_fortran_env, only: int64
    use optgpu_mirror
    use optgpu_text
    implicit none
    private
    public :: refuse, require_shape, require_system, leading

contains

    subroutine refuse(message, status)
        character(*), intent(in) :: message
        integer, intent(inout) :: status
        if (status /= OPTGPU_OK) return
        call optgpu_c_set_last_error(c_text(message), -1_int64)
        status = OPTGPU_INVALID_ARGUMENT
    end subroutine

    function shape_text(extents) result(text)
        integer(int64), intent(in) :: extents(:)
        character(80) :: text
        write (text, '("(", *(i0, :, ", "))') extents
        text = trim(text) // ')'
        if (size(extents) == 0) text = '()'
    end function

    ! Last extents of 1 may be missing, so a vector serves as a matrix of one column.
    subroutine require_shape(name, extents, wanted, status)
        character(*), intent(in) :: name
        integer(int64), intent(in) :: extents(:), wanted(:)
        integer, intent(inout) :: status
        integer :: common
        common = min(size(extents), size(wanted))
        if (all(extents(:common) == wanted(:common)) .and. all(extents(common + 1:) == 1) .and. &
            all(wanted(common + 1:) == 1)) return
        call refuse(name // ' has the shape ' // trim(shape_text(extents)) // ', but must have ' // &
                    trim(shape_text(wanted)), status)
    end subroutine

    ! The first check of a call: a is n x n, or a batch of such, with pivots and right-hand sides to match.
    subroutine require_system(a, n, status, ipiv, b)
        integer(int64), intent(in) :: a(:)
        integer(int64), intent(out) :: n
        integer, intent(out) :: status
        integer(int64), intent(in), optional :: ipiv(:), b(:)
        n = a(1)
        status = OPTGPU_OK
        call require_shape('a', a, [n, n, a(3:)], status)
        if (present(ipiv)) call require_shape('ipiv', ipiv, [n, a(3:)], status)
        if (present(b)) call require_shape('b', b, [n, b(2:min(2, size(b))), a(3:)], status)
    end subroutine

    ! The leading dimension of a packed matrix.
    elemental integer(int64) function leading(rows)
        integer(int64), intent(in) :: rows
        leading = max(1_int64, rows)
    end function
end module
