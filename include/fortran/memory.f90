! What optgpu_malloc and optgpu_free do for any type and rank.
module optgpu_memory
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use optgpu_checks
    use optgpu_contexts
    use optgpu_mirror
    use optgpu_views
    implicit none
    private
    public :: allocate_elements, free_view

contains

    subroutine allocate_elements(ctx, bits, extents, memory, status)
        type(optgpu_context), intent(in) :: ctx
        integer, intent(in) :: bits, extents(:)
        type(c_ptr), intent(out) :: memory
        integer, intent(out) :: status
        status = OPTGPU_OK
        if (any(extents < 1)) call refuse('extents must be positive', status)
        if (product(real(extents, real64)) * bits > real(huge(1_int64), real64)) &
            call refuse('the product of the extents is too large', status)
        if (status == OPTGPU_OK) status = optgpu_c_malloc(ctx%ptr, product(int(extents, int64)) * (bits / 8), memory)
    end subroutine

    subroutine free_view(ctx, view, status)
        type(optgpu_context), intent(in) :: ctx
        type(array_view), intent(in) :: view
        integer, intent(out) :: status
        status = optgpu_c_free(ctx%ptr, view%address)
    end subroutine
end module
