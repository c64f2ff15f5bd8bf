/* The C ABI of gpuprobe::lookup. Errors are reported as in gpuprobe.h. */
#ifndef GPUPROBE_LOOKUP_H
#define GPUPROBE_LOOKUP_H

#include <gpuprobe/gpuprobe.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpuprobe_values gpuprobe_values;

/* Solves a stored spec for this thread's context, which must exist. `elements` is the problem's
 * size, or -1. Pass the values to gpuprobe_values_release(). */
GPUPROBE_API int gpuprobe_lookup(const char* name, int64_t elements, gpuprobe_values** values);
GPUPROBE_API void gpuprobe_values_release(gpuprobe_values* values);

/* Fails if the spec has no such parameter. */
GPUPROBE_API int gpuprobe_values_get(const gpuprobe_values* values, const char* parameter,
                                     int64_t* value);
/* The launch that the spec gives for these values. A grid, block or cluster that it lacks is 0. */
GPUPROBE_API int gpuprobe_values_launch(const gpuprobe_values* values, gpuprobe_launch* launch);
/* Sets the opt-ins that the launch needs, or fails if this kernel could not run it. */
GPUPROBE_API int gpuprobe_values_apply(const gpuprobe_values* values,
                                       const gpuprobe_function* function);
/* The same for the kernel that the spec describes under [kernels.NAME]. */
GPUPROBE_API int gpuprobe_values_apply_other(const gpuprobe_values* values,
                                             const gpuprobe_function* function, const char* name);

#ifdef __cplusplus
}
#endif
#endif
