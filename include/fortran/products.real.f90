! Matrix products of @KIND@. alpha is 1 and beta 0 unless they are given.
module optgpu_products_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, wp => @KIND@
    use optgpu_checks
    use optgpu_contexts
    use optgpu_letters
    use optgpu_mirror
    implicit none
    private
    public :: optgpu_gemm, optgpu_gemv, optgpu_syrk, optgpu_normal_equations

    ! Arrays of rank 3 are batches.
    interface optgpu_gemm
        module procedure gemm_one, gemm_batch
    end interface

    interface optgpu_gemv
        module procedure gemv
    end interface

    interface optgpu_syrk
        module procedure syrk
    end interface

    interface optgpu_normal_equations
        module procedure normal_equations
    end interface

contains

    real(wp) function scalar(given, default)
        real(wp), intent(in), optional :: given
        integer, intent(in) :: default
        scalar = real(default, wp)
        if (present(given)) scalar = given
    end function

    subroutine gemm_one(ctx, a, b, c, status, alpha, beta, transa, transb)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :), b(:, :)
        real(wp), intent(inout) :: c(:, :)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: alpha, beta
        character(*), intent(in), optional :: transa, transb
        call gemm_packed(ctx, a, shape(a, int64), b, shape(b, int64), c, shape(c, int64), status, alpha, beta, &
                         transa, transb)
    end subroutine

    subroutine gemm_batch(ctx, a, b, c, status, alpha, beta, transa, transb)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :, :), b(:, :, :)
        real(wp), intent(inout) :: c(:, :, :)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: alpha, beta
        character(*), intent(in), optional :: transa, transb
        call gemm_packed(ctx, a, shape(a, int64), b, shape(b, int64), c, shape(c, int64), status, alpha, beta, &
                         transa, transb)
    end subroutine

    subroutine gemm_packed(ctx, a, a_shape, b, b_shape, c, c_shape, status, alpha, beta, transa, transb)
        type(optgpu_context), intent(in) :: ctx
        real(wp), target, intent(in) :: a(*), b(*)
        real(wp), target, intent(inout) :: c(*)
        integer(int64), intent(in) :: a_shape(:), b_shape(:), c_shape(:)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: alpha, beta
        character(*), intent(in), optional :: transa, transb
        integer(c_int) :: op_a, op_b
        integer(int64) :: mk(2), kn(2), wanted(2)
        status = OPTGPU_OK
        call read_transpose('transa', transa, a_shape, op_a, mk, status)
        call read_transpose('transb', transb, b_shape, op_b, kn, status)
        call read_transpose('transb', transb, [mk(2), kn(2)], op_b, wanted, status)
        call require_shape('b', b_shape, [wanted, a_shape(3:)], status)
        call require_shape('c', c_shape, [mk(1), kn(2), a_shape(3:)], status)
        if (status /= OPTGPU_OK) return
        status = optgpu_c_gemm_strided_batched( &
            ctx%ptr, OPTGPU_F@BITS@, OPTGPU_F@BITS@, OPTGPU_COL_MAJOR, op_a, op_b, mk(1), kn(2), mk(2), &
            real(scalar(alpha, 1), c_double), c_loc(a), leading(a_shape(1)), product(mk), &
            c_loc(b), leading(b_shape(1)), product(kn), real(scalar(beta, 0), c_double), &
            c_loc(c), leading(mk(1)), mk(1) * kn(2), product(a_shape(3:)))
    end subroutine

    subroutine gemv(ctx, a, x, y, status, alpha, beta, trans)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :), x(:)
        real(wp), intent(inout) :: y(:)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: alpha, beta
        character(*), intent(in), optional :: trans
        integer(c_int) :: op
        integer(int64) :: mn(2), sides(2)
        status = OPTGPU_OK
        mn = shape(a, int64)
        call read_transpose('trans', trans, mn, op, sides, status)
        call require_shape('x', shape(x, int64), sides(2:2), status)
        call require_shape('y', shape(y, int64), sides(1:1), status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@gemv(ctx%ptr, OPTGPU_COL_MAJOR, op, mn(1), mn(2), scalar(alpha, 1), a, &
                                      leading(mn(1)), x, 1_int64, scalar(beta, 0), y, 1_int64)
    end subroutine

    subroutine syrk(ctx, a, c, status, alpha, beta, uplo, trans)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: c(:, :)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: alpha, beta
        character(*), intent(in), optional :: uplo, trans
        integer(c_int) :: op, triangle
        integer(int64) :: nk(2)
        status = OPTGPU_OK
        call read_triangle(uplo, triangle, status)
        call read_transpose('trans', trans, shape(a, int64), op, nk, status)
        call require_shape('c', shape(c, int64), [nk(1), nk(1)], status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@syrk(ctx%ptr, OPTGPU_COL_MAJOR, triangle, op, nk(1), nk(2), scalar(alpha, 1), a, &
                                      leading(size(a, 1, int64)), scalar(beta, 0), c, leading(nk(1)))
    end subroutine

    subroutine normal_equations(ctx, j, r, jtj, gradient, status, cost, beta)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: j(:, :), r(:)
        real(wp), intent(inout) :: jtj(:, :), gradient(:)
        integer, intent(out) :: status
        real(wp), target, intent(inout), optional :: cost
        real(wp), intent(in), optional :: beta
        integer(int64) :: m, n
        type(c_ptr) :: cost_address
        m = size(j, 1, int64)
        n = size(j, 2, int64)
        cost_address = c_null_ptr
        if (present(cost)) cost_address = c_loc(cost)
        status = OPTGPU_OK
        call require_shape('r', shape(r, int64), [m], status)
        call require_shape('jtj', shape(jtj, int64), [n, n], status)
        call require_shape('gradient', shape(gradient, int64), [n], status)
        if (status == OPTGPU_OK) call packed(j, r, jtj, gradient)
    contains
        subroutine packed(j, r, jtj, gradient)
            real(wp), target, intent(in) :: j(*), r(*)
            real(wp), target, intent(inout) :: jtj(*), gradient(*)
            status = optgpu_c_normal_equations(ctx%ptr, OPTGPU_F@BITS@, OPTGPU_COL_MAJOR, m, n, c_loc(j), &
                                               leading(m), c_loc(r), real(scalar(beta, 0), c_double), c_loc(jtj), &
                                               leading(n), c_loc(gradient), cost_address)
        end subroutine
    end subroutine
end module
