#include "optgpu/version.h"

const char *optgpu_library_version(void) { return OPTGPU_VERSION; }
