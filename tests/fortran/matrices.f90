program matrices
    use checking
    implicit none
    real(real64), parameter :: CLOSE = 1d-11
    type(optgpu_context) :: ctx
    integer :: ierr, trial

    call seed
    call optgpu_context_create(ctx, ierr); call ok(ierr)
    do trial = 1, 12
        call products(pick(0, 6), pick(0, 6), pick(0, 6))
    end do
    call systems(5)
    call batches(4, 3)
    call decompositions(7, 3)
    call eigenvalues(4)
    call in_real32
    call wrong_shapes
    call optgpu_context_destroy(ctx)
    call report

contains

    function random(m, n) result(a)
        integer, intent(in) :: m, n
        real(real64) :: a(m, n)
        call random_number(a)
    end function

    function identity(n) result(a)
        integer, intent(in) :: n
        real(real64) :: a(n, n)
        integer :: i, j
        a = reshape([((merge(1, 0, i == j), i = 1, n), j = 1, n)], [n, n])
    end function

    function definite(n) result(a)
        integer, intent(in) :: n
        real(real64) :: a(n, n)
        a = random(n, n)
        a = matmul(a, transpose(a)) + identity(n)
    end function

    subroutine check_near(got, wanted, what)
        real(real64), intent(in) :: got(:, :), wanted(:, :)
        character(*), intent(in) :: what
        call check(ierr == OPTGPU_OK .and. all(abs(got - wanted) < CLOSE), what)
    end subroutine

    subroutine products(m, n, k)
        integer, intent(in) :: m, n, k
        real(real64) :: a(m, k), b(k, n), c(2 * m, n), old(2 * m, n), square(k, k), x(m), y(k), cost
        a = random(m, k)
        b = random(k, n)
        old = random(2 * m, n)
        c = old
        call optgpu_gemm(ctx, transpose(a), b, c(::2, :), ierr, alpha=2d0, beta=3d0, transa='t')
        call check_near(c(::2, :), 2 * matmul(a, b) + 3 * old(::2, :), 'gemm into a section')
        call check_near(c(2::2, :), old(2::2, :), 'the rows between')
        call optgpu_gemm(ctx, a, transpose(b), c(:m, :), ierr, transb='Transpose')
        call check_near(c(:m, :), matmul(a, b), 'gemm with its defaults')
        call random_number(x)
        y = 0
        call optgpu_gemv(ctx, a, x, y, ierr, trans='T')
        call check(ierr == OPTGPU_OK .and. all(abs(y - matmul(x, a)) < CLOSE), 'gemv')
        call optgpu_normal_equations(ctx, a, x, square, y, ierr, cost)
        call check_near(square, matmul(transpose(a), a), 'normal equations')
        call check(all(abs(y - matmul(x, a)) < CLOSE) .and. abs(cost - sum(x**2)) < CLOSE, 'gradient and cost')
        call optgpu_syrk(ctx, a, square, ierr, alpha=-1d0, beta=1d0, uplo='L', trans='T')
        call check_near(square(:, :min(1, k)), 0 * square(:, :min(1, k)), 'syrk changes the lower triangle')
        if (k > 1 .and. m > 0) call check(square(1, k) > 0, 'and not the upper')
    end subroutine

    subroutine systems(n)
        integer, intent(in) :: n
        real(real64) :: a(n, n), lu(n, n), x(n, 2), b(n, 2), norm, rcond, det, log_abs
        integer(int64) :: ipiv(n)
        integer :: i
        a = random(n, n) + identity(n)
        x = random(n, 2)
        lu = a
        b = matmul(a, x)
        call optgpu_gesv(ctx, lu, ipiv, b, ierr)
        call check_near(b, x, 'gesv')
        lu = a
        b = matmul(a, x)
        call optgpu_gesv(ctx, lu, ipiv, b(:, 2), ierr)
        call check_near(b(:, 2:), x(:, 2:), 'gesv of a vector')
        lu = a
        call optgpu_getrf(ctx, lu, ipiv, ierr); call ok(ierr)
        b = matmul(transpose(a), x)
        call optgpu_getrs(ctx, lu, ipiv, b, ierr, trans='T')
        call check_near(b, x, 'getrs')
        b = matmul(a, x)
        call optgpu_getrs(ctx, lu, ipiv, b(:, 1), ierr)
        call check_near(b(:, :1), x(:, :1), 'getrs of a vector')
        call optgpu_gedet(ctx, lu, ipiv, ierr, det=det, log_abs=log_abs); call ok(ierr)
        call check(abs(abs(det / product(lu, identity(n) > 0)) - 1) < CLOSE .and. &
                   abs(log(abs(det)) - log_abs) < CLOSE, 'gedet')
        call optgpu_lange(ctx, a, norm, ierr); call ok(ierr)
        call check(abs(norm - maxval(sum(abs(a), 1))) < CLOSE, 'lange')
        call optgpu_lange(ctx, a, det, ierr, norm='Frobenius'); call ok(ierr)
        call check(abs(det - norm2(a)) < CLOSE, 'its letter')
        call optgpu_gecon(ctx, lu, norm, rcond, ierr); call ok(ierr)
        call optgpu_getri(ctx, lu, ipiv, ierr)
        call check_near(matmul(lu, a), identity(n), 'getri')
        call check(abs(log(rcond * norm * maxval(sum(abs(lu), 1)))) < 1, 'gecon')

        a = definite(n)
        lu = a
        b = matmul(a, x)
        call optgpu_potrf(ctx, lu, ierr, uplo='L'); call ok(ierr)
        call optgpu_potrs(ctx, lu, b, ierr, uplo='L')
        call check_near(b, x, 'potrs')
        lu = a
        b = matmul(a, x)
        call optgpu_potrf(ctx, lu, ierr); call ok(ierr)
        call optgpu_potrs(ctx, lu, b(:, 1), ierr)
        call check_near(b(:, :1), x(:, :1), 'potrs of a vector')
        call check(all([(lu(i + 1:, i), i = 1, n)] == [(a(i + 1:, i), i = 1, n)]), 'potrf takes the upper triangle')
        a(3, 3) = -1
        call optgpu_potrf(ctx, a, ierr)
        call check(ierr == OPTGPU_NOT_POSITIVE_DEFINITE .and. optgpu_last_error_index() == 3, 'the bad pivot')
    end subroutine

    subroutine batches(n, items)
        integer, intent(in) :: n, items
        real(real64) :: a(n, n, items), factors(n, n, items), x(n, 2, items), b(n, 2, items), kept(n, 2, items)
        integer(int64) :: ipiv(n, items)
        integer(int32) :: info(items)
        integer :: i
        do i = 1, items
            a(:, :, i) = definite(n)
        end do
        call random_number(x)
        call optgpu_gemm(ctx, a, x, kept, ierr)
        call check_near(kept(:, :, items), matmul(a(:, :, items), x(:, :, items)), 'a batch of products')
        factors = a
        b = kept
        call optgpu_getrf(ctx, factors, ipiv, info, ierr); call ok(ierr)
        call optgpu_getrs(ctx, factors, ipiv, b, info, ierr); call ok(ierr)
        call check(all(info == 0) .and. all(abs(b - x) < CLOSE), 'a batch of LU')
        factors = a
        b = kept
        call optgpu_potrf(ctx, factors, info, ierr); call ok(ierr)
        call optgpu_potrs(ctx, factors, b, info, ierr); call ok(ierr)
        call check(all(info == 0) .and. all(abs(b - x) < CLOSE), 'a batch of Cholesky')
        call optgpu_potrf(ctx, factors, info(2:), ierr)
        call check_refused(ierr, 'info has the shape (2), but must have (3)')
        call optgpu_getrs(ctx, factors, ipiv, b(:, :, 2:), info, ierr)
        call check_refused(ierr, 'b has the shape (4, 2, 2), but must have (4, 2, 3)')
    end subroutine

    subroutine decompositions(m, n)
        integer, intent(in) :: m, n
        real(real64) :: a(m, n), q(m, n), wide(n, m), r(n, n), s(n), u(m, m), x(n, 2), b(m, 2)
        integer :: rank
        a = random(m, n)
        q = a
        call optgpu_qr(ctx, q, r, ierr)
        call check_near(matmul(q, r), a, 'qr')
        x = random(n, 2)
        b = matmul(a, x)
        call optgpu_lstsq(ctx, a, b, ierr, rank=rank)
        call check_near(b(:n, :), x, 'lstsq')
        call check(rank == n, 'its rank')
        call optgpu_lstsq(ctx, a, b(:, 1), ierr, rcond=0.99d0, rank=rank)
        call check(ierr == OPTGPU_OK .and. rank == 1, 'its threshold')
        q = a
        call optgpu_gesvd(ctx, q, s, ierr, u(:, :n), r)
        call check_near(matmul(u(:, :n) * spread(s, 1, m), r), a, 'a thin svd')
        q = a
        call optgpu_gesvd(ctx, q, s, ierr, u=u)
        call check_near(matmul(transpose(u), u), identity(m), 'all left vectors')
        wide = transpose(a)
        call optgpu_gesvd(ctx, wide, s, ierr, r, u(:n, :))
        call check_near(matmul(r * spread(s, 1, n), u(:n, :)), transpose(a), 'a wide svd')
        wide = transpose(a)
        call optgpu_gesvd(ctx, wide, s, ierr, vt=u)
        call check_near(matmul(transpose(u), u), identity(m), 'all right vectors')
    end subroutine

    subroutine eigenvalues(n)
        integer, intent(in) :: n
        real(real64) :: a(n, n), v(n, n), w(n), imaginary(n)
        a = definite(n)
        v = a
        call optgpu_syev(ctx, v, w, ierr, jobz='V')
        call check_near(matmul(a, v), v * spread(w, 1, n), 'syev')
        call optgpu_geev(ctx, a, w, imaginary, ierr, vr=v)
        call check_near(matmul(a, v), v * spread(w, 1, n), 'geev')
    end subroutine

    subroutine in_real32
        real(real32) :: a(2, 2), square(2, 2), b(2), s(2)
        integer(int64) :: ipiv(2)
        a = reshape([3, 0, 0, 4], [2, 2])
        call optgpu_gemm(ctx, a, a, square, ierr); call ok(ierr)
        b = [18, 48]
        call optgpu_gesv(ctx, square, ipiv, b, ierr); call ok(ierr)
        call optgpu_gesvd(ctx, a, s, ierr); call ok(ierr)
        call check(all(abs(b - [2, 3]) < 1e-6) .and. all(abs(s - [4, 3]) < 1e-6), 'real32')
    end subroutine

    subroutine wrong_shapes
        real(real64) :: a(3, 2), c(3, 3), v(2)
        integer(int64) :: ipiv(3)
        a = 1
        c = -7
        v = -7
        call optgpu_gemm(ctx, a, a, c, ierr)
        call check_refused(ierr, 'b has the shape (3, 2), but must have (2, 2)')
        call optgpu_gemm(ctx, a, a, c, ierr, transa='T')
        call check_refused(ierr, 'c has the shape (3, 3), but must have (2, 2)')
        call optgpu_gemm(ctx, a, a, c, ierr, transb='X')
        call check_refused(ierr, "transb must be 'N' or 'T'")
        call optgpu_syrk(ctx, a, c, ierr, uplo='')
        call check_refused(ierr, "uplo must be 'U' or 'L'")
        call optgpu_gesv(ctx, a, ipiv, v, ierr)
        call check_refused(ierr, 'a has the shape (3, 2), but must have (3, 3)')
        call optgpu_gesv(ctx, c, ipiv(:2), v, ierr)
        call check_refused(ierr, 'ipiv has the shape (2)')
        call optgpu_gesv(ctx, c, ipiv, v, ierr)
        call check_refused(ierr, 'b has the shape (2), but must have (3)')
        call optgpu_gesvd(ctx, a, v, ierr, u=c(:, :1))
        call check_refused(ierr, 'u has the shape (3, 1), but must have (3, 2)')
        call check(all(c == -7) .and. all(v == -7), 'refusals leave the outputs')
    end subroutine
end program
