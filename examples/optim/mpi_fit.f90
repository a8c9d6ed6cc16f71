! Fits one decay to measurements that are spread over MPI ranks. Usage: mpirun -np 4 mpi_fit_f90
program mpi_fit
    use mpi_f08
    use optgpu
    use optgpu_mpi
    implicit none
    integer, parameter :: points = 100000
    double precision, target, save :: x(points), y(points), e(3)
    double precision :: p(3) = [1, 1, 0]
    character :: names(3) = ['a', 'b', 'c']
    type(optgpu_context) :: ctx
    type(optgpu_model) :: model
    type(optgpu_fit) :: fit
    integer :: rank, ranks, thread_support, ierr, i

    call MPI_Init_thread(MPI_THREAD_FUNNELED, thread_support)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)

    ! Each rank measures its own stretch of time.
    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(y)
    do i = 1, points
        x(i) = 8 * (rank + dble(i) / points) / ranks
        y(i) = 5 * exp(-0.505d0 * x(i)) + 1 + 0.3d0 * (y(i) - 0.5d0)
    end do

    call optgpu_context_create(ctx, ierr)
    if (ierr == OPTGPU_OK) call optgpu_model_parse(model, 'a*exp(-b*x)+c', 'a,b,c', ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_create(fit, ctx, model, OPTGPU_F64, ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_set_variable(fit, 'x', x, ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, e, ierr)
    if (ierr == OPTGPU_OK) call optgpu_fit_run_mpi(fit, MPI_COMM_WORLD%MPI_VAL, p, ierr)
    if (ierr /= OPTGPU_OK) then
        print '(a)', optgpu_last_error()
        call MPI_Abort(MPI_COMM_WORLD, 2)
    end if

    if (rank == 0) print '(i0, a, i0, a)', ranks, ' ranks of ', points, ' points'
    if (rank == 0) print '(a, " =", f8.5, " +-", f8.5)', (names(i), p(i), e(i), i = 1, 3)
    call optgpu_fit_destroy(fit)
    call optgpu_model_destroy(model)
    call optgpu_context_destroy(ctx)
    call MPI_Finalize()
end program
