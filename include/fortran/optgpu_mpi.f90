! The module for fits across MPI ranks, beside optgpu. It needs no MPI module or header.
module optgpu_mpi
    use optgpu_mpi_mirror
    use optgpu_mpi_runs_real32
    use optgpu_mpi_runs_real64
    implicit none
end module
