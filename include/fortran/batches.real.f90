! Many small systems of @KIND@. The last subscript counts the items, and `info` has the outcome of each.
module optgpu_batches_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int32, int64, wp => @KIND@
    use optgpu_checks
    use optgpu_contexts
    use optgpu_letters
    use optgpu_mirror
    implicit none
    private
    public :: optgpu_getrf, optgpu_getrs, optgpu_potrf, optgpu_potrs

    interface optgpu_getrf
        module procedure getrf
    end interface

    interface optgpu_getrs
        module procedure getrs
    end interface

    interface optgpu_potrf
        module procedure potrf
    end interface

    interface optgpu_potrs
        module procedure potrs
    end interface

contains

    subroutine getrf(ctx, a, ipiv, info, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :, :)
        integer(int64), intent(inout) :: ipiv(:, :)
        integer(int32), intent(inout) :: info(:)
        integer, intent(out) :: status
        integer(int64) :: n
        call require_system(shape(a, int64), n, status, shape(ipiv, int64))
        call require_shape('info', shape(info, int64), [size(a, 3, int64)], status)
        if (status == OPTGPU_OK) call packed(a)
    contains
        subroutine packed(a)
            real(wp), target, intent(inout) :: a(*)
            status = optgpu_c_getrf_strided_batched(ctx%ptr, OPTGPU_F@BITS@, OPTGPU_COL_MAJOR, n, c_loc(a), &
                                                    leading(n), n * n, ipiv, n, info, size(info, kind=int64))
        end subroutine
    end subroutine

    subroutine getrs(ctx, a, ipiv, b, info, status, trans)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :, :)
        integer(int64), intent(in) :: ipiv(:, :)
        real(wp), intent(inout) :: b(:, :, :)
        integer(int32), intent(inout) :: info(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: trans
        integer(int64) :: n, nrhs
        nrhs = size(b, 2, int64)
        call require_system(shape(a, int64), n, status, shape(ipiv, int64), shape(b, int64))
        call require_shape('info', shape(info, int64), [size(a, 3, int64)], status)
        if (status == OPTGPU_OK) call packed(a, b)
    contains
        subroutine packed(a, b)
            real(wp), target, intent(in) :: a(*)
            real(wp), target, intent(inout) :: b(*)
            status = optgpu_c_getrs_strided_batched(ctx%ptr, OPTGPU_F@BITS@, OPTGPU_COL_MAJOR, letter(trans, 'N'), &
                                                    n, nrhs, c_loc(a), leading(n), n * n, ipiv, n, c_loc(b), &
                                                    leading(n), n * nrhs, info, size(info, kind=int64))
        end subroutine
    end subroutine

    subroutine potrf(ctx, a, info, status, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :, :)
        integer(int32), intent(inout) :: info(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: uplo
        integer(int64) :: n
        call require_system(shape(a, int64), n, status)
        call require_shape('info', shape(info, int64), [size(a, 3, int64)], status)
        if (status == OPTGPU_OK) call packed(a)
    contains
        subroutine packed(a)
            real(wp), target, intent(inout) :: a(*)
            status = optgpu_c_potrf_strided_batched(ctx%ptr, OPTGPU_F@BITS@, OPTGPU_COL_MAJOR, letter(uplo, 'U'), &
                                                    n, c_loc(a), leading(n), n * n, info, size(info, kind=int64))
        end subroutine
    end subroutine

    subroutine potrs(ctx, a, b, info, status, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :, :)
        real(wp), intent(inout) :: b(:, :, :)
        integer(int32), intent(inout) :: info(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: uplo
        integer(int64) :: n, nrhs
        nrhs = size(b, 2, int64)
        call require_system(shape(a, int64), n, status, b=shape(b, int64))
        call require_shape('info', shape(info, int64), [size(a, 3, int64)], status)
        if (status == OPTGPU_OK) call packed(a, b)
    contains
        subroutine packed(a, b)
            real(wp), target, intent(in) :: a(*)
            real(wp), target, intent(inout) :: b(*)
            status = optgpu_c_potrs_strided_batched(ctx%ptr, OPTGPU_F@BITS@, OPTGPU_COL_MAJOR, letter(uplo, 'U'), &
                                                    n, nrhs, c_loc(a), leading(n), n * n, c_loc(b), leading(n), &
                                                    n * nrhs, info, size(info, kind=int64))
        end subroutine
    end subroutine
end module
