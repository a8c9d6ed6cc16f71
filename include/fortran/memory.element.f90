! Arrays of @TYPE@ in a context's memory. On a GPU, Fortran may pass them on but not read or write them.
module optgpu_memory_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use optgpu_checks
    use optgpu_contexts
    use optgpu_memory
    use optgpu_mirror
    use optgpu_views_@KIND@
    implicit none
    private
    public :: optgpu_malloc, optgpu_free, optgpu_copy

    interface optgpu_malloc
        module procedure malloc_vector, malloc_matrix, malloc_stack
    end interface

    interface optgpu_free
        module procedure free_vector, free_matrix, free_stack
    end interface

    interface optgpu_copy
        module procedure copy_vector, copy_matrix, copy_stack
    end interface

contains

    subroutine malloc_vector(ctx, array, extents, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, pointer, intent(out) :: array(:)
        integer, intent(in) :: extents(1)
        integer, intent(out) :: status
        type(c_ptr) :: memory
        array => null()
        call allocate_elements(ctx, storage_size(array), extents, memory, status)
        if (status == OPTGPU_OK) call c_f_pointer(memory, array, extents)
    end subroutine

    subroutine malloc_matrix(ctx, array, extents, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, pointer, intent(out) :: array(:, :)
        integer, intent(in) :: extents(2)
        integer, intent(out) :: status
        type(c_ptr) :: memory
        array => null()
        call allocate_elements(ctx, storage_size(array), extents, memory, status)
        if (status == OPTGPU_OK) call c_f_pointer(memory, array, extents)
    end subroutine

    subroutine malloc_stack(ctx, array, extents, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, pointer, intent(out) :: array(:, :, :)
        integer, intent(in) :: extents(3)
        integer, intent(out) :: status
        type(c_ptr) :: memory
        array => null()
        call allocate_elements(ctx, storage_size(array), extents, memory, status)
        if (status == OPTGPU_OK) call c_f_pointer(memory, array, extents)
    end subroutine

    subroutine free_vector(ctx, array, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, pointer, intent(inout) :: array(:)
        integer, intent(out) :: status
        call free_view(ctx, view_of(array), status)
        if (status == OPTGPU_OK) array => null()
    end subroutine

    subroutine free_matrix(ctx, array, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, pointer, intent(inout) :: array(:, :)
        integer, intent(out) :: status
        call free_view(ctx, view_of(array), status)
        if (status == OPTGPU_OK) array => null()
    end subroutine

    subroutine free_stack(ctx, array, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, pointer, intent(inout) :: array(:, :, :)
        integer, intent(out) :: status
        call free_view(ctx, view_of(array), status)
        if (status == OPTGPU_OK) array => null()
    end subroutine

    subroutine copy_vector(ctx, to, from, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, intent(inout) :: to(:)
        @TYPE@, intent(in) :: from(:)
        integer, intent(out) :: status
        call copy_packed(ctx, to, shape(to, int64), from, shape(from, int64), status)
    end subroutine

    subroutine copy_matrix(ctx, to, from, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, intent(inout) :: to(:, :)
        @TYPE@, intent(in) :: from(:, :)
        integer, intent(out) :: status
        call copy_packed(ctx, to, shape(to, int64), from, shape(from, int64), status)
    end subroutine

    subroutine copy_stack(ctx, to, from, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, intent(inout) :: to(:, :, :)
        @TYPE@, intent(in) :: from(:, :, :)
        integer, intent(out) :: status
        call copy_packed(ctx, to, shape(to, int64), from, shape(from, int64), status)
    end subroutine

    subroutine copy_packed(ctx, to, to_shape, from, from_shape, status)
        type(optgpu_context), intent(in) :: ctx
        @TYPE@, target, intent(inout) :: to(*)
        @TYPE@, target, intent(in) :: from(*)
        integer(int64), intent(in) :: to_shape(:), from_shape(:)
        integer, intent(out) :: status
        status = OPTGPU_OK
        call require_shape('to', to_shape, from_shape, status)
        if (status == OPTGPU_OK) &
            status = optgpu_c_copy(ctx%ptr, c_loc(to), c_loc(from), product(to_shape) * (storage_size(to) / 8))
    end subroutine
end module
