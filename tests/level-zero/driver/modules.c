/* Modules, their build logs and their kernels. */
#include "driver.h"

enum { LOG_BYTES = 4096, SPIRV_MAGIC = 0x07230203, SPIRV_HEADER_WORDS = 5 };
enum { OP_MEMORY_MODEL = 14, OP_CAPABILITY = 17, PHYSICAL_64 = 2, OPENCL_MEMORY = 2, CAPABILITY_FLOAT64 = 10 };

/* The reasons for which a real driver would refuse the module, or NULL. */
static const char *objection_to(const uint32_t *words, size_t count) {
    if (is_set("ZE_TEST_REFUSE_MODULES"))
        return "refused on request";
    if (count < SPIRV_HEADER_WORDS || words[0] != SPIRV_MAGIC)
        return "this is not SPIR-V";
    for (size_t at = SPIRV_HEADER_WORDS, length; at < count; at += length) {
        const uint32_t opcode = words[at] & 0xffff;
        length = words[at] >> 16;
        if (length == 0 || at + length > count)
            return "the SPIR-V is cut short";
        if (opcode == OP_MEMORY_MODEL && (words[at + 1] != PHYSICAL_64 || words[at + 2] != OPENCL_MEMORY))
            return "the memory model is not Physical64 OpenCL";
        if (opcode == OP_CAPABILITY && words[at + 1] == CAPABILITY_FLOAT64 && is_set("ZE_TEST_NO_FP64"))
            return "the module uses fp64";
    }
    return NULL;
}

static cl_program build(const ze_module_desc_t *request, char log[LOG_BYTES]) {
    const char *objection = objection_to((const void *)request->pInputModule, request->inputSize / 4);
    snprintf(log, LOG_BYTES, "%s",
             objection ? objection : "the SPIR-V could not be translated; is llvm-spirv-15 installed?");
    if (objection)
        return NULL;
    cl_program program = runtime.reads_spirv ? clCreateProgramWithIL(runtime.context, request->pInputModule,
                                                                     request->inputSize, NULL)
                                             : program_from_bitcode(request);
    const char *options = runtime.reads_spirv ? "" : "-x spir -spir-std=1.2";
    if (!program || clBuildProgram(program, 1, &runtime.device, options, NULL, NULL) == CL_SUCCESS)
        return program;
    clGetProgramBuildInfo(program, runtime.device, CL_PROGRAM_BUILD_LOG, LOG_BYTES, log, NULL);
    clReleaseProgram(program);
    return NULL;
}

static void save_if_asked(const ze_module_desc_t *request) {
    const char *path = getenv("ZE_TEST_SAVE_MODULES");
    FILE *file = path ? fopen(path, "ab") : NULL;
    if (file && (fwrite(request->pInputModule, request->inputSize, 1, file) != 1 || fclose(file) != 0))
        abort();
}

static ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_module_desc_t *request, ze_module_handle_t *module,
                                 ze_module_build_log_handle_t *log) {
    if (request->format != ZE_MODULE_FORMAT_IL_SPIRV)
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    save_if_asked(request);
    char *text = allocate_or_abort(LOG_BYTES);
    *module = (ze_module_handle_t)build(request, text);
    if (log)
        *log = (ze_module_build_log_handle_t)(void *)text;
    else
        free(text);
    return *module ? OK : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

static ze_result_t destroy_module(ze_module_handle_t module) {
    clReleaseProgram((cl_program)module);
    return OK;
}

static ze_result_t read_log(ze_module_build_log_handle_t log, size_t *size, char *text) {
    if (text)
        snprintf(text, *size, "%s", (const char *)log);
    else
        *size = strlen((const char *)log) + 1;
    return OK;
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log) {
    free(log);
    return OK;
}

static ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t *request,
                                 ze_kernel_handle_t *kernel) {
    cl_kernel code = clCreateKernel((cl_program)module, request->pKernelName, NULL);
    if (!code)
        return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    kernel_state *state = allocate_or_abort(sizeof *state);
    state->code = code;
    *kernel = (ze_kernel_handle_t)state;
    return OK;
}

static ze_result_t destroy_kernel(ze_kernel_handle_t kernel) {
    clReleaseKernel(((kernel_state *)kernel)->code);
    free(kernel);
    return OK;
}

static ze_result_t set_group_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    if (x == 0 || x > LARGEST_GROUP || y != 1 || z != 1)
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    ((kernel_state *)kernel)->threads = x;
    return OK;
}

/* The library's kernels take one structure. */
static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t bytes, const void *value) {
    kernel_state *state = (kernel_state *)kernel;
    if (index != 0 || bytes > LARGEST_ARGUMENT)
        return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
    state->argument_bytes = bytes;
    memcpy(state->argument, value, bytes);
    return OK;
}

static ze_result_t set_indirect_access(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags) {
    ((kernel_state *)kernel)->may_access_indirectly = flags & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
    return OK;
}

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t version, ze_module_dditable_t *pDdiTable) {
    pDdiTable->pfnCreate = create_module;
    pDdiTable->pfnDestroy = destroy_module;
    return OK;
}

ze_result_t zeGetModuleBuildLogProcAddrTable(ze_api_version_t version,
                                             ze_module_build_log_dditable_t *pDdiTable) {
    pDdiTable->pfnGetString = read_log;
    pDdiTable->pfnDestroy = destroy_log;
    return OK;
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t version, ze_kernel_dditable_t *pDdiTable) {
    pDdiTable->pfnCreate = create_kernel;
    pDdiTable->pfnDestroy = destroy_kernel;
    pDdiTable->pfnSetGroupSize = set_group_size;
    pDdiTable->pfnSetArgumentValue = set_argument;
    pDdiTable->pfnSetIndirectAccess = set_indirect_access;
    return OK;
}
