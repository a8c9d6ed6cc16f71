! What is kept of an array that C borrows.
module optgpu_views
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64
    use optgpu_checks
    implicit none
    private
    public :: view_from, require_contiguous

    integer, parameter, public :: ELEMENT_LETTERS = 14

    ! As it is initialised, it stands for a pointer that is not associated.
    type, public :: array_view
        character(ELEMENT_LETTERS) :: element = ''
        integer :: rank = -1
        integer(int64) :: extents(3) = 1
        type(c_ptr) :: address = c_null_ptr
        logical :: contiguous = .true.
    end type

contains

    ! `corners` are the addresses of the first element and of its neighbour along each dimension; an empty array
    ! has none. They decide, because gfortran's IS_CONTIGUOUS is true of a component such as points%x.
    type(array_view) function view_from(element, bits, extents, corners) result(view)
        character(*), intent(in) :: element
        integer, intent(in) :: bits
        integer(int64), intent(in) :: extents(:)
        type(c_ptr), intent(in), optional :: corners(0:)
        integer(c_intptr_t) :: distance
        integer :: d
        view%element = element
        view%rank = size(extents)
        view%extents(:view%rank) = extents
        if (.not. present(corners)) return
        view%address = corners(0)
        do d = 1, view%rank
            distance = transfer(corners(d), distance) - transfer(corners(0), distance)
            if (extents(d) > 1 .and. distance /= bits / 8 * product(extents(:d - 1))) view%contiguous = .false.
        end do
    end function

    subroutine require_contiguous(name, view, status)
        character(*), intent(in) :: name
        type(array_view), intent(in) :: view
        integer, intent(inout) :: status
        if (.not. view%contiguous) &
            call refuse(name // ' is not contiguous, and the plan keeps its address; bind a copy of it', status)
    end subroutine
end module
