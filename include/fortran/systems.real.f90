! LU and Cholesky factors of @KIND@, and what follows from them. b is a vector or a matrix.
module optgpu_systems_@KIND@
    use, intrinsic :: iso_fortran_env, only: int64, wp => @KIND@
    use optgpu_checks
    use optgpu_contexts
    use optgpu_letters
    use optgpu_mirror
    implicit none
    private
    public :: optgpu_getrf, optgpu_getrs, optgpu_gesv, optgpu_getri, optgpu_gedet
    public :: optgpu_gecon, optgpu_lange, optgpu_potrf, optgpu_potrs

    interface optgpu_getrf
        module procedure getrf
    end interface

    interface optgpu_getrs
        module procedure getrs_vector, getrs_matrix
    end interface

    interface optgpu_gesv
        module procedure gesv_vector, gesv_matrix
    end interface

    interface optgpu_getri
        module procedure getri
    end interface

    interface optgpu_gedet
        module procedure gedet
    end interface

    interface optgpu_gecon
        module procedure gecon
    end interface

    interface optgpu_lange
        module procedure lange
    end interface

    interface optgpu_potrf
        module procedure potrf
    end interface

    interface optgpu_potrs
        module procedure potrs_vector, potrs_matrix
    end interface

contains

    subroutine getrf(ctx, a, ipiv, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :)
        integer(int64), intent(inout) :: ipiv(:)
        integer, intent(out) :: status
        integer(int64) :: mn(2)
        mn = shape(a, int64)
        status = OPTGPU_OK
        call require_shape('ipiv', shape(ipiv, int64), [minval(mn)], status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@getrf(ctx%ptr, OPTGPU_COL_MAJOR, mn(1), mn(2), a, leading(mn(1)), ipiv)
    end subroutine

    subroutine getrs_vector(ctx, a, ipiv, b, status, trans)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        integer(int64), intent(in) :: ipiv(:)
        real(wp), intent(inout) :: b(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: trans
        call getrs_packed(ctx, a, ipiv, b, shape(b, int64), status, trans)
    end subroutine

    subroutine getrs_matrix(ctx, a, ipiv, b, status, trans)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        integer(int64), intent(in) :: ipiv(:)
        real(wp), intent(inout) :: b(:, :)
        integer, intent(out) :: status
        character(*), intent(in), optional :: trans
        call getrs_packed(ctx, a, ipiv, b, shape(b, int64), status, trans)
    end subroutine

    subroutine getrs_packed(ctx, a, ipiv, b, b_shape, status, trans)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        integer(int64), intent(in) :: ipiv(:)
        real(wp), intent(inout) :: b(*)
        integer(int64), intent(in) :: b_shape(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: trans
        integer(int64) :: n
        call require_system(shape(a, int64), n, status, shape(ipiv, int64), b_shape)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@getrs(ctx%ptr, OPTGPU_COL_MAJOR, letter(trans, 'N'), n, product(b_shape(2:)), a, &
                                       leading(n), ipiv, b, leading(n))
    end subroutine

    subroutine gesv_vector(ctx, a, ipiv, b, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :)
        integer(int64), intent(inout) :: ipiv(:)
        real(wp), intent(inout) :: b(:)
        integer, intent(out) :: status
        call gesv_packed(ctx, a, ipiv, b, shape(b, int64), status)
    end subroutine

    subroutine gesv_matrix(ctx, a, ipiv, b, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :)
        integer(int64), intent(inout) :: ipiv(:)
        real(wp), intent(inout) :: b(:, :)
        integer, intent(out) :: status
        call gesv_packed(ctx, a, ipiv, b, shape(b, int64), status)
    end subroutine

    subroutine gesv_packed(ctx, a, ipiv, b, b_shape, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :)
        integer(int64), intent(inout) :: ipiv(:)
        real(wp), intent(inout) :: b(*)
        integer(int64), intent(in) :: b_shape(:)
        integer, intent(out) :: status
        integer(int64) :: n
        call require_system(shape(a, int64), n, status, shape(ipiv, int64), b_shape)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@gesv(ctx%ptr, OPTGPU_COL_MAJOR, n, product(b_shape(2:)), a, leading(n), ipiv, b, &
                                      leading(n))
    end subroutine

    subroutine getri(ctx, a, ipiv, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :)
        integer(int64), intent(in) :: ipiv(:)
        integer, intent(out) :: status
        integer(int64) :: n
        call require_system(shape(a, int64), n, status, shape(ipiv, int64))
        if (status == OPTGPU_OK) status = optgpu_c_@P@getri(ctx%ptr, OPTGPU_COL_MAJOR, n, a, leading(n), ipiv)
    end subroutine

    subroutine gedet(ctx, a, ipiv, status, det, sign, log_abs)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        integer(int64), intent(in) :: ipiv(:)
        integer, intent(out) :: status
        real(wp), intent(inout), optional :: det, sign, log_abs
        integer(int64) :: n
        call require_system(shape(a, int64), n, status, shape(ipiv, int64))
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@gedet(ctx%ptr, OPTGPU_COL_MAJOR, n, a, leading(n), ipiv, det, sign, log_abs)
    end subroutine

    subroutine gecon(ctx, a, anorm, rcond, status, norm)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :), anorm
        real(wp), intent(inout) :: rcond
        integer, intent(out) :: status
        character(*), intent(in), optional :: norm
        integer(int64) :: n
        call require_system(shape(a, int64), n, status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@gecon(ctx%ptr, OPTGPU_COL_MAJOR, letter(norm, '1'), n, a, leading(n), anorm, rcond)
    end subroutine

    subroutine lange(ctx, a, value, status, norm)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: value
        integer, intent(out) :: status
        character(*), intent(in), optional :: norm
        integer(int64) :: mn(2)
        mn = shape(a, int64)
        status = optgpu_c_@P@lange(ctx%ptr, OPTGPU_COL_MAJOR, letter(norm, '1'), mn(1), mn(2), a, leading(mn(1)), &
                                   value)
    end subroutine

    subroutine potrf(ctx, a, status, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :)
        integer, intent(out) :: status
        character(*), intent(in), optional :: uplo
        integer(int64) :: n
        call require_system(shape(a, int64), n, status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@potrf(ctx%ptr, OPTGPU_COL_MAJOR, letter(uplo, 'U'), n, a, leading(n))
    end subroutine

    subroutine potrs_vector(ctx, a, b, status, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: b(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: uplo
        call potrs_packed(ctx, a, b, shape(b, int64), status, uplo)
    end subroutine

    subroutine potrs_matrix(ctx, a, b, status, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: b(:, :)
        integer, intent(out) :: status
        character(*), intent(in), optional :: uplo
        call potrs_packed(ctx, a, b, shape(b, int64), status, uplo)
    end subroutine

    subroutine potrs_packed(ctx, a, b, b_shape, status, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: b(*)
        integer(int64), intent(in) :: b_shape(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: uplo
        integer(int64) :: n
        call require_system(shape(a, int64), n, status, b=b_shape)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@potrs(ctx%ptr, OPTGPU_COL_MAJOR, letter(uplo, 'U'), n, product(b_shape(2:)), a, &
                                       leading(n), b, leading(n))
    end subroutine
end module
