! QR, least squares, singular values and eigenvalues of @KIND@.
module optgpu_decompositions_@KIND@
    use, intrinsic :: iso_fortran_env, only: int64, wp => @KIND@
    use optgpu_checks
    use optgpu_contexts
    use optgpu_letters
    use optgpu_mirror
    implicit none
    private
    public :: optgpu_qr, optgpu_lstsq, optgpu_gesvd, optgpu_syev, optgpu_geev

    interface optgpu_qr
        module procedure qr
    end interface

    interface optgpu_lstsq
        module procedure lstsq_vector, lstsq_matrix
    end interface

    ! The shapes of u and vt choose between all vectors and the first min(m, n).
    interface optgpu_gesvd
        module procedure gesvd
    end interface

    interface optgpu_syev
        module procedure syev
    end interface

    interface optgpu_geev
        module procedure geev
    end interface

contains

    subroutine qr(ctx, a, r, status)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :), r(:, :)
        integer, intent(out) :: status
        integer(int64) :: m, n
        m = size(a, 1, int64)
        n = size(a, 2, int64)
        status = OPTGPU_OK
        call require_shape('r', shape(r, int64), [n, n], status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@qr(ctx%ptr, OPTGPU_COL_MAJOR, m, n, a, leading(m), r, leading(n))
    end subroutine

    subroutine lstsq_vector(ctx, a, b, status, rcond, rank)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: b(:)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: rcond
        integer, intent(inout), optional :: rank
        call lstsq_packed(ctx, a, b, shape(b, int64), status, rcond, rank)
    end subroutine

    subroutine lstsq_matrix(ctx, a, b, status, rcond, rank)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: b(:, :)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: rcond
        integer, intent(inout), optional :: rank
        call lstsq_packed(ctx, a, b, shape(b, int64), status, rcond, rank)
    end subroutine

    subroutine lstsq_packed(ctx, a, b, b_shape, status, rcond, rank)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: b(*)
        integer(int64), intent(in) :: b_shape(:)
        integer, intent(out) :: status
        real(wp), intent(in), optional :: rcond
        integer, intent(inout), optional :: rank
        integer(int64) :: mn(2), found
        real(wp) :: threshold
        mn = shape(a, int64)
        threshold = -1
        if (present(rcond)) threshold = rcond
        status = OPTGPU_OK
        call require_shape('b', b_shape, [maxval(mn), b_shape(2:)], status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@lstsq(ctx%ptr, OPTGPU_COL_MAJOR, mn(1), mn(2), product(b_shape(2:)), a, &
                                       leading(mn(1)), b, leading(maxval(mn)), threshold, found)
        if (status == OPTGPU_OK .and. present(rank)) rank = int(found)
    end subroutine

    subroutine gesvd(ctx, a, s, status, u, vt)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :), s(:)
        integer, intent(out) :: status
        real(wp), intent(inout), optional :: u(:, :), vt(:, :)
        integer(int64) :: m, n, vt_rows
        character :: jobu, jobvt
        m = size(a, 1, int64)
        n = size(a, 2, int64)
        jobu = 'N'
        jobvt = 'N'
        vt_rows = min(m, n)
        status = OPTGPU_OK
        call require_shape('s', shape(s, int64), [min(m, n)], status)
        if (present(u)) then
            jobu = merge('A', 'S', size(u, 2, int64) == m)
            call require_shape('u', shape(u, int64), [m, merge(m, min(m, n), jobu == 'A')], status)
        end if
        if (present(vt)) then
            jobvt = merge('A', 'S', size(vt, 1, int64) == n)
            if (jobvt == 'A') vt_rows = n
            call require_shape('vt', shape(vt, int64), [vt_rows, n], status)
        end if
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@gesvd(ctx%ptr, OPTGPU_COL_MAJOR, letter(default=jobu), letter(default=jobvt), m, n, &
                                       a, leading(m), s, u, leading(m), vt, leading(vt_rows))
    end subroutine

    subroutine syev(ctx, a, w, status, jobz, uplo)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(inout) :: a(:, :), w(:)
        integer, intent(out) :: status
        character(*), intent(in), optional :: jobz, uplo
        integer(int64) :: n
        call require_system(shape(a, int64), n, status)
        call require_shape('w', shape(w, int64), [n], status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@syev(ctx%ptr, OPTGPU_COL_MAJOR, letter(jobz, 'N'), letter(uplo, 'U'), n, a, &
                                      leading(n), w)
    end subroutine

    subroutine geev(ctx, a, wr, wi, status, vl, vr)
        type(optgpu_context), intent(in) :: ctx
        real(wp), intent(in) :: a(:, :)
        real(wp), intent(inout) :: wr(:), wi(:)
        integer, intent(out) :: status
        real(wp), intent(inout), optional :: vl(:, :), vr(:, :)
        integer(int64) :: n
        call require_system(shape(a, int64), n, status)
        call require_shape('wr', shape(wr, int64), [n], status)
        call require_shape('wi', shape(wi, int64), [n], status)
        if (present(vl)) call require_shape('vl', shape(vl, int64), [n, n], status)
        if (present(vr)) call require_shape('vr', shape(vr, int64), [n, n], status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_@P@geev(ctx%ptr, OPTGPU_COL_MAJOR, letter(default=merge('V', 'N', present(vl))), &
                                      letter(default=merge('V', 'N', present(vr))), n, a, leading(n), wr, wi, vl, &
                                      leading(n), vr, leading(n))
    end subroutine
end module
