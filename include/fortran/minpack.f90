! MINPACK's calls. They are external procedures, so a program may also call them without any module.
module optgpu_minpack
    use, intrinsic :: iso_c_binding, only: c_double, c_int
    implicit none
    private :: c_double, c_int

    interface
        subroutine optgpu_lmder1(fcn, m, n, x, fvec, fjac, ldfjac, tol, info, ipvt, wa, lwa)
            import
            external :: fcn
            integer(c_int) :: m, n, ldfjac, info, ipvt(*), lwa
            real(c_double) :: x(*), fvec(*), fjac(ldfjac, *), tol, wa(*)
        end subroutine

        subroutine optgpu_lmdif1(fcn, m, n, x, fvec, tol, info, iwa, wa, lwa)
            import
            external :: fcn
            integer(c_int) :: m, n, info, iwa(*), lwa
            real(c_double) :: x(*), fvec(*), tol, wa(*)
        end subroutine
    end interface
end module
