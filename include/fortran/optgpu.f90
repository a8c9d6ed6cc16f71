! The module that programs use. All of its names begin with optgpu_.
module optgpu
    use optgpu_callbacks, only: optgpu_evaluate_real32, optgpu_evaluate_real64, optgpu_progress, optgpu_request
    use optgpu_contexts
    use optgpu_curve_fits
    use optgpu_messages
    use optgpu_minpack
    use optgpu_mirror
    use optgpu_models
    use optgpu_plans
    use optgpu_scalers
    use optgpu_memory_int32
    use optgpu_memory_int64
    use optgpu_memory_real32
    use optgpu_memory_real64
    use optgpu_setters_int32
    use optgpu_setters_int64
    use optgpu_setters_real32
    use optgpu_setters_real64
    use optgpu_runs_real32
    use optgpu_runs_real64
    use optgpu_products_real32
    use optgpu_products_real64
    use optgpu_systems_real32
    use optgpu_systems_real64
    use optgpu_decompositions_real32
    use optgpu_decompositions_real64
    use optgpu_batches_real32
    use optgpu_batches_real64
    implicit none
    private :: bind_array, copy_callback, prepare_call, TO_CHECK, TO_EVALUATE, TO_RUN
end module
