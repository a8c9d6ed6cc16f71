! A plan's setters for arrays of @TYPE@. A pointer that is not associated unbinds.
module optgpu_setters_@KIND@
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use optgpu_bindings
    use optgpu_plans
    use optgpu_views_@KIND@
    implicit none
    private
    public :: optgpu_fit_set_variable, optgpu_fit_set_table, optgpu_fit_set_input, optgpu_fit_set_output

    interface optgpu_fit_set_variable
        module procedure set_variable_vector, set_variable_matrix
    end interface

    interface optgpu_fit_set_table
        module procedure set_table_vector
    end interface

    interface optgpu_fit_set_input
        module procedure set_input_vector, set_input_matrix
    end interface

    interface optgpu_fit_set_output
        module procedure set_output_scalar, set_output_vector, set_output_matrix, set_output_stack
    end interface

contains

    subroutine set_variable_vector(fit, name, values, status)
        type(optgpu_fit), intent(in) :: fit
        character(*), intent(in) :: name
        @TYPE@, pointer, intent(in) :: values(:)
        integer, intent(out) :: status
        call bind_array(fit, variable_binding(name), view_of(values), status)
    end subroutine

    subroutine set_variable_matrix(fit, name, values, status)
        type(optgpu_fit), intent(in) :: fit
        character(*), intent(in) :: name
        @TYPE@, pointer, intent(in) :: values(:, :)
        integer, intent(out) :: status
        call bind_array(fit, variable_binding(name), view_of(values), status)
    end subroutine

    subroutine set_table_vector(fit, name, values, status)
        type(optgpu_fit), intent(in) :: fit
        character(*), intent(in) :: name
        @TYPE@, pointer, intent(in) :: values(:)
        integer, intent(out) :: status
        call bind_array(fit, table_binding(name), view_of(values), status)
    end subroutine

    subroutine set_input_vector(fit, which, values, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: which
        @TYPE@, pointer, intent(in) :: values(:)
        integer, intent(out) :: status
        call bind_array(fit, input_binding(which), view_of(values), status)
    end subroutine

    subroutine set_input_matrix(fit, which, values, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: which
        @TYPE@, pointer, intent(in) :: values(:, :)
        integer, intent(out) :: status
        call bind_array(fit, input_binding(which), view_of(values), status)
    end subroutine

    subroutine set_output_scalar(fit, which, values, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: which
        @TYPE@, pointer, intent(in) :: values
        integer, intent(out) :: status
        call bind_array(fit, output_binding(which), view_of(values), status)
    end subroutine

    subroutine set_output_vector(fit, which, values, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: which
        @TYPE@, pointer, intent(in) :: values(:)
        integer, intent(out) :: status
        call bind_array(fit, output_binding(which), view_of(values), status)
    end subroutine

    subroutine set_output_matrix(fit, which, values, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: which
        @TYPE@, pointer, intent(in) :: values(:, :)
        integer, intent(out) :: status
        call bind_array(fit, output_binding(which), view_of(values), status)
    end subroutine

    subroutine set_output_stack(fit, which, values, status)
        type(optgpu_fit), intent(in) :: fit
        integer(c_int), intent(in) :: which
        @TYPE@, pointer, intent(in) :: values(:, :, :)
        integer, intent(out) :: status
        call bind_array(fit, output_binding(which), view_of(values), status)
    end subroutine
end module
