! The arrays of a plan, and the type and shape that each must have. C sees only their addresses.
module optgpu_bindings
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64
    use optgpu_checks
    use optgpu_mirror
    use optgpu_text
    use optgpu_views
    implicit none
    private
    public :: variable_binding, table_binding, input_binding, output_binding
    public :: pass_to_c, check_elements, check_shape

    ! The setter.
    integer, parameter, public :: A_VARIABLE = 1, A_TABLE = 2, AN_INPUT = 3, AN_OUTPUT = 4

    ! The elements for each fit.
    integer, parameter, public :: PER_POINT = 1, PER_PARAMETER = 2, PER_PAIR = 3, PER_FIT = 4, THE_OFFSETS = 5, &
                                  ANY_LENGTH = 6

    character(*), parameter :: PLANS_REAL = '', INT32S = 'integer(int32)', INT64S = 'integer(int64)'
    integer, parameter :: LONGEST_NAME_SHOWN = 60

    type, public :: binding
        integer :: setter
        integer(c_int) :: which
        character(:), allocatable :: name
        integer :: extent
        character(ELEMENT_LETTERS) :: element
        type(array_view) :: view
    end type

    type, public :: run_sizes
        integer(int64) :: parameters, fits
        integer(int64) :: points = -1
        integer(int64) :: ragged_points = -1 ! of all fits together, if there are offsets
    end type

contains

    type(binding) function variable_binding(name)
        character(*), intent(in) :: name
        variable_binding = binding(A_VARIABLE, 0, name(:len_trim(name)), PER_POINT, PLANS_REAL, array_view())
    end function

    type(binding) function table_binding(name)
        character(*), intent(in) :: name
        table_binding = binding(A_TABLE, 0, name(:len_trim(name)), ANY_LENGTH, PLANS_REAL, array_view())
    end function

    ! C refuses a key that is not listed, here and below.
    type(binding) function input_binding(which) result(b)
        integer(c_int), intent(in) :: which
        b = binding(AN_INPUT, which, 'the input', ANY_LENGTH, PLANS_REAL, array_view())
        if (which == OPTGPU_IN_OBSERVED) call describe(b, 'OPTGPU_IN_OBSERVED', PER_POINT, PLANS_REAL)
        if (which == OPTGPU_IN_SIGMA) call describe(b, 'OPTGPU_IN_SIGMA', PER_POINT, PLANS_REAL)
        if (which == OPTGPU_IN_LOWER) call describe(b, 'OPTGPU_IN_LOWER', PER_PARAMETER, PLANS_REAL)
        if (which == OPTGPU_IN_UPPER) call describe(b, 'OPTGPU_IN_UPPER', PER_PARAMETER, PLANS_REAL)
        if (which == OPTGPU_IN_FIXED) call describe(b, 'OPTGPU_IN_FIXED', PER_PARAMETER, INT32S)
        if (which == OPTGPU_IN_OFFSETS) call describe(b, 'OPTGPU_IN_OFFSETS', THE_OFFSETS, INT64S)
    end function

    type(binding) function output_binding(which) result(b)
        integer(c_int), intent(in) :: which
        b = binding(AN_OUTPUT, which, 'the output', ANY_LENGTH, PLANS_REAL, array_view())
        if (which == OPTGPU_OUT_STATE) call describe(b, 'OPTGPU_OUT_STATE', PER_FIT, INT32S)
        if (which == OPTGPU_OUT_ITERATIONS) call describe(b, 'OPTGPU_OUT_ITERATIONS', PER_FIT, INT32S)
        if (which == OPTGPU_OUT_RANK) call describe(b, 'OPTGPU_OUT_RANK', PER_FIT, INT32S)
        if (which == OPTGPU_OUT_COST) call describe(b, 'OPTGPU_OUT_COST', PER_FIT, PLANS_REAL)
        if (which == OPTGPU_OUT_STDERR) call describe(b, 'OPTGPU_OUT_STDERR', PER_PARAMETER, PLANS_REAL)
        if (which == OPTGPU_OUT_COVARIANCE) call describe(b, 'OPTGPU_OUT_COVARIANCE', PER_PAIR, PLANS_REAL)
        if (which == OPTGPU_OUT_RESIDUALS) call describe(b, 'OPTGPU_OUT_RESIDUALS', PER_POINT, PLANS_REAL)
        if (which == OPTGPU_OUT_PARAMETER_STATE) &
            call describe(b, 'OPTGPU_OUT_PARAMETER_STATE', PER_PARAMETER, INT32S)
        if (which == OPTGPU_OUT_FREEDOM) call describe(b, 'OPTGPU_OUT_FREEDOM', PER_FIT, INT64S)
    end function

    subroutine describe(b, name, extent, element)
        type(binding), intent(inout) :: b
        character(*), intent(in) :: name, element
        integer, intent(in) :: extent
        b%name = name
        b%extent = extent
        b%element = element
    end subroutine

    ! A matrix has a column for each fit. A vector is shared, unless it holds the points of a ragged batch.
    integer function pass_to_c(b, fit, ragged) result(status)
        type(binding), intent(in) :: b
        type(c_ptr), intent(in) :: fit
        logical, intent(in) :: ragged
        integer(int64) :: stride
        stride = merge(b%view%extents(1), 0_int64, b%view%rank > 1 .or. (ragged .and. b%extent == PER_POINT))
        select case (b%setter)
        case (A_VARIABLE)
            status = optgpu_c_fit_set_variable(fit, c_text(b%name), b%view%address, stride)
        case (A_TABLE)
            status = optgpu_c_fit_set_table(fit, c_text(b%name), b%view%address, b%view%extents(1))
        case (AN_INPUT)
            status = optgpu_c_fit_set_input(fit, b%which, b%view%address, stride)
        case default
            status = optgpu_c_fit_set_output(fit, b%which, b%view%address)
        end select
    end function

    function label(b)
        type(binding), intent(in) :: b
        character(LONGEST_NAME_SHOWN) :: label
        label = b%name
    end function

    subroutine check_elements(b, real_element, status)
        type(binding), intent(in) :: b
        character(*), intent(in) :: real_element
        integer, intent(inout) :: status
        character(ELEMENT_LETTERS) :: wanted
        wanted = b%element
        if (wanted == PLANS_REAL) wanted = real_element
        if (b%view%element /= wanted) &
            call refuse(trim(label(b)) // ' is ' // trim(b%view%element) // ', but must be ' // trim(wanted), status)
        call require_contiguous(trim(label(b)), b%view, status)
    end subroutine

    subroutine check_shape(b, sizes, status)
        type(binding), intent(in) :: b
        type(run_sizes), intent(in) :: sizes
        integer, intent(inout) :: status
        integer(int64) :: fits
        fits = merge(1_int64, sizes%fits, b%setter /= AN_OUTPUT .and. b%view%rank == 1)
        select case (b%extent)
        case (PER_POINT)
            if (sizes%ragged_points >= 0) then
                call require([max(sizes%ragged_points, b%view%extents(1))])
            else
                call require([sizes%points, fits])
            end if
        case (PER_PARAMETER)
            call require([sizes%parameters, fits])
        case (PER_PAIR)
            call require([sizes%parameters, sizes%parameters, fits])
        case (PER_FIT)
            call require([fits])
        case (THE_OFFSETS)
            call require([sizes%fits + 1])
        end select
    contains
        subroutine require(wanted)
            integer(int64), intent(in) :: wanted(:)
            integer :: rank
            rank = size(wanted)
            if (rank > max(1, b%view%rank) .and. wanted(rank) == 1) rank = rank - 1
            call require_shape(trim(label(b)), b%view%extents(:b%view%rank), wanted(:rank), status)
        end subroutine
    end subroutine
end module
