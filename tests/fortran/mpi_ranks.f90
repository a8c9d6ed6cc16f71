program mpi_ranks
    use checking
    use mpi
    use optgpu_mpi
    implicit none
    real(real64), parameter :: TRUTH(3) = [5d0, 0.5d0, 1d0]
    real(real64), allocatable, target :: x(:), y(:, :)
    real(real64) :: p(3, 2)
    type(optgpu_fit) :: fit
    integer :: rank, ierr

    call MPI_Init(ierr)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)

    ! Rank 0 has no rows, and rank 1 too few for a fit of its own.
    x = rank + grid(2 * rank)
    y = reshape([decay_at(x, TRUTH), 2 * decay_at(x, TRUTH)], [size(x), 2])
    call open_decay(fit, OPTGPU_F64)
    call optgpu_fit_set_variable(fit, 'x', x, ierr); call ok(ierr)
    call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr); call ok(ierr)
    p = 1
    call optgpu_fit_run_mpi(fit, MPI_COMM_WORLD, p, ierr); call ok(ierr)
    call check(all(abs(p(:, 1) - TRUTH) < 1d-8) .and. abs(p(1, 2) - 10) < 1d-8, 'a shared batch')

    if (rank == 1) call optgpu_fit_set_variable(fit, 'x', x(2:), ierr)
    call optgpu_fit_run_mpi(fit, MPI_COMM_WORLD, p, ierr)
    call check_refused(ierr, 'on rank 1, OPTGPU_IN_OBSERVED has the shape (2, 2), but must have (1, 2)')

    call optgpu_fit_destroy(fit)
    call MPI_Finalize(ierr)
    call report
end program
