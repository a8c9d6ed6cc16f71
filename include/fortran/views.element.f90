! Views of arrays of @TYPE@. Through a POINTER the compiler hands over the array itself, never a copy,
! and accepts only a TARGET, which it then expects to change behind its back.
module optgpu_views_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use optgpu_views
    implicit none
    private
    public :: view_of

    interface view_of
        module procedure view_of_scalar, view_of_vector, view_of_matrix, view_of_stack
    end interface

contains

    type(array_view) function view_of_scalar(a) result(view)
        @TYPE@, pointer, intent(in) :: a
        if (associated(a)) view = view_from('@TYPE@', storage_size(a), shape(a, int64), [c_loc(a)])
    end function

    type(array_view) function view_of_vector(a) result(view)
        @TYPE@, pointer, intent(in) :: a(:)
        integer(int64) :: low(1), next(1)
        if (.not. associated(a)) return
        view = view_from('@TYPE@', storage_size(a), shape(a, int64))
        if (any(view%extents == 0)) return
        low = lbound(a, kind=int64)
        next = min(low + 1, ubound(a, kind=int64))
        view = view_from('@TYPE@', storage_size(a), shape(a, int64), &
                         [c_loc(a(low(1))), c_loc(a(next(1)))])
    end function

    type(array_view) function view_of_matrix(a) result(view)
        @TYPE@, pointer, intent(in) :: a(:, :)
        integer(int64) :: low(2), next(2)
        if (.not. associated(a)) return
        view = view_from('@TYPE@', storage_size(a), shape(a, int64))
        if (any(view%extents == 0)) return
        low = lbound(a, kind=int64)
        next = min(low + 1, ubound(a, kind=int64))
        view = view_from('@TYPE@', storage_size(a), shape(a, int64), &
                         [c_loc(a(low(1), low(2))), &
                          c_loc(a(next(1), low(2))), &
                          c_loc(a(low(1), next(2)))])
    end function

    type(array_view) function view_of_stack(a) result(view)
        @TYPE@, pointer, intent(in) :: a(:, :, :)
        integer(int64) :: low(3), next(3)
        if (.not. associated(a)) return
        view = view_from('@TYPE@', storage_size(a), shape(a, int64))
        if (any(view%extents == 0)) return
        low = lbound(a, kind=int64)
        next = min(low + 1, ubound(a, kind=int64))
        view = view_from('@TYPE@', storage_size(a), shape(a, int64), &
                         [c_loc(a(low(1), low(2), low(3))), &
                          c_loc(a(next(1), low(2), low(3))), &
                          c_loc(a(low(1), next(2), low(3))), &
                          c_loc(a(low(1), low(2), next(3)))])
    end function
end module
