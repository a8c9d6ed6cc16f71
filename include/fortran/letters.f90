! The optional letters of the matrix routines, as BLAS and LAPACK spell them.
module optgpu_letters
    use, intrinsic :: iso_c_binding, only: c_int, c_signed_char
    use, intrinsic :: iso_fortran_env, only: int64
    use optgpu_checks
    use optgpu_mirror
    implicit none
    private
    public :: letter, read_transpose, read_triangle

contains

    ! As in LAPACK, only the first letter of a word counts.
    character function initial(word, default)
        character(*), intent(in), optional :: word
        character, intent(in) :: default
        initial = default
        if (present(word)) initial = word
    end function

    ! The same as C's char.
    integer(c_signed_char) function letter(word, default)
        character(*), intent(in), optional :: word
        character, intent(in) :: default
        letter = transfer(initial(word, default), letter)
    end function

    ! `sides` receives the rows and columns of op(A).
    subroutine read_transpose(name, word, extents, trans, sides, status)
        character(*), intent(in) :: name
        character(*), intent(in), optional :: word
        integer(int64), intent(in) :: extents(:)
        integer(c_int), intent(out) :: trans
        integer(int64), intent(out) :: sides(2)
        integer, intent(inout) :: status
        if (scan(initial(word, 'N'), 'NnTtCc') == 0) call refuse(name // " must be 'N' or 'T'", status)
        trans = merge(OPTGPU_NO_TRANS, OPTGPU_TRANS, scan(initial(word, 'N'), 'Nn') > 0)
        sides = merge(extents(1:2), extents(2:1:-1), trans == OPTGPU_NO_TRANS)
    end subroutine

    subroutine read_triangle(word, uplo, status)
        character(*), intent(in), optional :: word
        integer(c_int), intent(out) :: uplo
        integer, intent(inout) :: status
        if (scan(initial(word, 'U'), 'UuLl') == 0) call refuse("uplo must be 'U' or 'L'", status)
        uplo = merge(OPTGPU_UPPER, OPTGPU_LOWER, scan(initial(word, 'U'), 'Uu') > 0)
    end subroutine
end module
