! A MINPACK code, moved over. Only the names lmder1 and lmdif1 have changed, and it needs no module of optgpu's.
module measurements
    implicit none
    double precision, parameter :: t(8) = [0, 1, 2, 3, 4, 5, 6, 7]
    double precision, parameter :: y(8) = [6.02d0, 4.01d0, 2.87d0, 2.09d0, 1.70d0, 1.39d0, 1.26d0, 1.14d0]
end module

program moved_from_minpack
    implicit none
    integer, parameter :: m = 8, n = 3, lwa = m*n + 5*n + m
    double precision :: x(n), fvec(m), fjac(m, n), wa(lwa), errors(n), row(n), tol
    integer :: info, ipvt(n), j, k
    external :: optgpu_lmder1, optgpu_lmdif1, decay, decay_values

    tol = sqrt(epsilon(tol))
    x = [1, 1, 0]
    call optgpu_lmder1(decay, m, n, x, fvec, fjac, m, tol, info, ipvt, wa, lwa)
    print '(a, i0)', 'lmder1: info = ', info
    if (info < 1 .or. info > 4) error stop 'the fit has not converged'

    ! fjac holds R. The error of x(ipvt(j)) is the length of row j of its inverse, times the scatter of the data.
    do j = 1, n
        row(j) = 1/fjac(j, j)
        do k = j + 1, n
            row(k) = -dot_product(row(j:k - 1), fjac(j:k - 1, k))/fjac(k, k)
        end do
        errors(ipvt(j)) = norm2(row(j:))*norm2(fvec)/sqrt(dble(m - n))
    end do
    print '(a, " = ", f6.4, " +- ", f6.4)', (achar(iachar('a') + j - 1), x(j), errors(j), j = 1, n)

    x = [1, 1, 0]
    call optgpu_lmdif1(decay_values, m, n, x, fvec, tol, info, ipvt, wa, lwa)
    print '(a, i0, a, 3f7.4)', 'lmdif1: info = ', info, ', x =', x
end program

! The residuals of a*exp(-b*t) + c
subroutine decay_values(m, n, x, fvec, iflag)
    use measurements
    implicit none
    integer :: m, n, iflag
    double precision :: x(n), fvec(m)
    fvec = x(1)*exp(-x(2)*t) + x(3) - y
end subroutine

subroutine decay(m, n, x, fvec, fjac, ldfjac, iflag)
    use measurements
    implicit none
    integer :: m, n, ldfjac, iflag
    double precision :: x(n), fvec(m), fjac(ldfjac, n)
    external :: decay_values
    if (iflag == 1) then
        call decay_values(m, n, x, fvec, iflag)
    else
        fjac(:m, 1) = exp(-x(2)*t)
        fjac(:m, 2) = -x(1)*t*fjac(:m, 1)
        fjac(:m, 3) = 1
    end if
end subroutine
