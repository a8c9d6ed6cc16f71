/* What every C fragment of the manual may use. The header named after its page adds the rest. */
#include <math.h>
#include <optgpu.h>
#include <stdio.h>

extern optgpu_context *ctx;
extern optgpu_model *model;
extern optgpu_fit *fit;
extern optgpu_status status;
