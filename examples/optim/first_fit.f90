! Fits an exponential decay to eight measurements.
program first_fit
    use optgpu
    implicit none
    double precision :: x(8) = [0, 1, 2, 3, 4, 5, 6, 7]
    double precision :: y(8) = [6.02d0, 4.01d0, 2.87d0, 2.09d0, 1.70d0, 1.39d0, 1.26d0, 1.14d0]
    double precision :: p(3) = [1, 1, 0], e(3)
    character :: names(3) = ['a', 'b', 'c']
    integer :: ierr, j

    call optgpu_curve_fit('a*exp(-b*x)+c', 'a,b,c', x, y, p, errors=e, status=ierr)
    if (ierr /= OPTGPU_OK) error stop optgpu_last_error()
    print '(a, " =", f7.4, " +-", f7.4)', (names(j), p(j), e(j), j = 1, 3)
end program
