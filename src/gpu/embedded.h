/* The kernels' source files, which the build copies into the library. */
#ifndef OPTGPU_GPU_EMBEDDED_H
#define OPTGPU_GPU_EMBEDDED_H

extern const int optgpu_embedded_count;
extern const char *const optgpu_embedded_names[]; /* relative to src/ */
extern const char *const optgpu_embedded_texts[];
extern const char optgpu_embedded_digest[]; /* changes with any of them */

#endif
