! Models from formulas and from callbacks. Parameters, variables, tables and the catalogue count from 1.
module optgpu_models
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64
    use optgpu_callbacks
    use optgpu_mirror
    use optgpu_text
    implicit none
    private
    public :: optgpu_model_parse, optgpu_model_from_catalogue, optgpu_model_destroy
    public :: optgpu_model_from_callback, optgpu_model_from_callback_real32
    public :: optgpu_model_parameter_count, optgpu_model_variable_count, optgpu_model_table_count
    public :: optgpu_model_parameter_name, optgpu_model_variable_name, optgpu_model_table_name
    public :: optgpu_catalogue_name, optgpu_catalogue_formula, optgpu_catalogue_parameters
    public :: copy_callback

    type, public :: optgpu_model
        type(c_ptr) :: ptr = c_null_ptr
        type(closure), pointer, private :: callback => null()
    end type

contains

    subroutine optgpu_model_parse(model, formula, parameters, status)
        type(optgpu_model), intent(out) :: model
        character(*), intent(in) :: formula, parameters
        integer, intent(out) :: status
        status = optgpu_c_model_parse(model%ptr, c_text(formula), c_text(parameters))
    end subroutine

    subroutine optgpu_model_from_catalogue(model, name, status)
        type(optgpu_model), intent(out) :: model
        character(*), intent(in) :: name
        integer, intent(out) :: status
        status = optgpu_c_model_from_catalogue(model%ptr, c_text(name))
    end subroutine

    ! `user` is borrowed, so it must be a TARGET that outlasts the model's plans; its intent refuses expressions.
    ! Fortran cannot tell subroutines apart by their arguments, so the two kinds have no generic name.
    subroutine optgpu_model_from_callback(model, parameter_count, evaluate, status, user, flags)
        type(optgpu_model), intent(out) :: model
        integer, intent(in) :: parameter_count
        procedure(optgpu_evaluate_real64) :: evaluate
        integer, intent(out) :: status
        class(*), intent(inout), target, optional :: user
        integer(c_int), intent(in), optional :: flags
        allocate (model%callback)
        model%callback%evaluate_real64 => evaluate
        call finish_callback_model(model, parameter_count, status, user, flags)
    end subroutine

    subroutine optgpu_model_from_callback_real32(model, parameter_count, evaluate, status, user, flags)
        type(optgpu_model), intent(out) :: model
        integer, intent(in) :: parameter_count
        procedure(optgpu_evaluate_real32) :: evaluate
        integer, intent(out) :: status
        class(*), intent(inout), target, optional :: user
        integer(c_int), intent(in), optional :: flags
        allocate (model%callback)
        model%callback%evaluate_real32 => evaluate
        call finish_callback_model(model, parameter_count, status, user, flags)
    end subroutine

    subroutine finish_callback_model(model, parameter_count, status, user, flags)
        type(optgpu_model), intent(inout) :: model
        integer, intent(in) :: parameter_count
        integer, intent(out) :: status
        class(*), intent(inout), target, optional :: user
        integer(c_int), intent(in), optional :: flags
        model%callback%parameter_count = parameter_count
        if (present(user)) model%callback%user => user
        if (present(flags)) model%callback%flags = flags
        status = create_c_model(model%ptr, model%callback)
        if (status /= OPTGPU_OK) call optgpu_model_destroy(model)
    end subroutine

    ! For a plan, which may outlast the model. A formula leaves `copy` as it is.
    subroutine copy_callback(model, copy)
        type(optgpu_model), intent(in) :: model
        type(closure), intent(inout) :: copy
        if (associated(model%callback)) copy = model%callback
    end subroutine

    subroutine optgpu_model_destroy(model)
        type(optgpu_model), intent(inout) :: model
        call optgpu_c_model_destroy(model%ptr)
        if (associated(model%callback)) deallocate (model%callback)
        model%ptr = c_null_ptr
    end subroutine

    integer function optgpu_model_parameter_count(model)
        type(optgpu_model), intent(in) :: model
        optgpu_model_parameter_count = int(optgpu_c_model_parameter_count(model%ptr))
    end function

    integer function optgpu_model_variable_count(model)
        type(optgpu_model), intent(in) :: model
        optgpu_model_variable_count = int(optgpu_c_model_variable_count(model%ptr))
    end function

    integer function optgpu_model_table_count(model)
        type(optgpu_model), intent(in) :: model
        optgpu_model_table_count = int(optgpu_c_model_table_count(model%ptr))
    end function

    ! Where C gives NULL, these texts are empty.
    function optgpu_model_parameter_name(model, number) result(text)
        type(optgpu_model), intent(in) :: model
        integer, intent(in) :: number
        character(length_of(optgpu_c_model_parameter_name(model%ptr, number - 1_int64))) :: text
        text = text_at(optgpu_c_model_parameter_name(model%ptr, number - 1_int64))
    end function

    function optgpu_model_variable_name(model, number) result(text)
        type(optgpu_model), intent(in) :: model
        integer, intent(in) :: number
        character(length_of(optgpu_c_model_variable_name(model%ptr, number - 1_int64))) :: text
        text = text_at(optgpu_c_model_variable_name(model%ptr, number - 1_int64))
    end function

    function optgpu_model_table_name(model, number) result(text)
        type(optgpu_model), intent(in) :: model
        integer, intent(in) :: number
        character(length_of(optgpu_c_model_table_name(model%ptr, number - 1_int64))) :: text
        text = text_at(optgpu_c_model_table_name(model%ptr, number - 1_int64))
    end function

    function optgpu_catalogue_name(number) result(text)
        integer, intent(in) :: number
        character(length_of(optgpu_c_catalogue_name(number - 1_int64))) :: text
        text = text_at(optgpu_c_catalogue_name(number - 1_int64))
    end function

    function optgpu_catalogue_formula(name) result(text)
        character(*), intent(in) :: name
        character(length_of(optgpu_c_catalogue_formula(c_text(name)))) :: text
        text = text_at(optgpu_c_catalogue_formula(c_text(name)))
    end function

    function optgpu_catalogue_parameters(name) result(text)
        character(*), intent(in) :: name
        character(length_of(optgpu_c_catalogue_parameters(c_text(name)))) :: text
        text = text_at(optgpu_c_catalogue_parameters(c_text(name)))
    end function
end module
