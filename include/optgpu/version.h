/* The version of these headers, and that of the library which a program runs with. */
#ifndef OPTGPU_VERSION_H
#define OPTGPU_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

#define OPTGPU_VERSION_MAJOR 0
#define OPTGPU_VERSION_MINOR 1
#define OPTGPU_VERSION_PATCH 0
#define OPTGPU_VERSION "0.1.0"

/* The OPTGPU_VERSION that the library was built with. A shared library may be newer than the headers. */
const char *optgpu_library_version(void);

#ifdef __cplusplus
}
#endif

#endif
