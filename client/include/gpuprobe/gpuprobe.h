/* gpuprobe's C ABI. Every function is thread-safe. Those that return int give 0 for success, and
 * otherwise leave the reason in gpuprobe_last_error(). */
#ifndef GPUPROBE_GPUPROBE_H
#define GPUPROBE_GPUPROBE_H

#include <stddef.h>
#include <stdint.h>

#define GPUPROBE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* A loaded kernel. Only `handle` is needed. The driver does not show a kernel's code, so its stored
 * values are found only if `host_function`, `path` or `image` says where it came from. */
typedef struct gpuprobe_function {
  void* handle;              /* a CUfunction or CUkernel; see cudaGetFuncBySymbol */
  const void* host_function; /* the __global__ function, for kernels built into the program */
  const char* path;          /* the file that the module was loaded from */
  const void* image;         /* or its bytes */
  size_t image_size;
  int runtime_version; /* CUDART_VERSION, which decides the names of errors; 0 for the newest */
} gpuprobe_function;

/* The work to cover, one thread for each element. A constraint of 0 is not set. */
typedef struct gpuprobe_problem {
  int64_t elements[3]; /* 1 in the unused dimensions */
  int64_t multiple_of;
  int64_t max_block;
  int64_t shared_per_thread;
  int64_t shared_per_block;
  uint8_t grid_stride;
  uint8_t cooperative;
  uint8_t any_block_size;
} gpuprobe_problem;

typedef struct gpuprobe_config {
  uint32_t grid[3];
  uint32_t block[3];
  size_t shared;
  const char* basis; /* "pinned", "measured", "transferred" or "model" */
} gpuprobe_config;

typedef struct gpuprobe_launch {
  int64_t grid[3];
  int64_t block[3];
  int64_t shared;
  int64_t cluster[3]; /* all 0 for none */
  uint8_t cooperative;
} gpuprobe_launch;

enum { GPUPROBE_UNKNOWN, GPUPROBE_OK, GPUPROBE_FAILS };

typedef struct gpuprobe_verdict {
  int verdict;
  int64_t blocks_per_sm; /* -1 when unknown */
  /* These strings last until this thread's next gpuprobe_check(). */
  const char* cuda_error; /* NULL when unknown */
  const char* text;       /* the findings, for people; "" when there are none */
  const char* json;       /* the whole result; NULL for a plain "ok" */
} gpuprobe_verdict;

/* A kernel bound to the context that was current. It answers without the service. */
typedef struct gpuprobe_kernel gpuprobe_kernel;

/* Asks the store once, and falls back on the model if it is away. Pass the kernel to
 * gpuprobe_release(). */
GPUPROBE_API int gpuprobe_bind(const gpuprobe_function* function, gpuprobe_kernel** kernel);
GPUPROBE_API void gpuprobe_release(gpuprobe_kernel* kernel);
/* Chooses a launch, and raises the kernel's shared-memory opt-in if the launch needs that. */
GPUPROBE_API int gpuprobe_configure(const gpuprobe_kernel* kernel, const gpuprobe_problem* problem,
                                    gpuprobe_config* config);
/* Gives 0 for a launch that would be refused too: the answer is in `verdict`. */
GPUPROBE_API int gpuprobe_check(const gpuprobe_kernel* kernel, const gpuprobe_launch* launch,
                                gpuprobe_verdict* verdict);
/* Reads the values that were stored since the kernel was bound. */
GPUPROBE_API int gpuprobe_refresh(gpuprobe_kernel* kernel);

/* Calls a method of the service with JSON. Pass the response to gpuprobe_free(). */
GPUPROBE_API int gpuprobe_call(const char* method, const char* request, char** response);
GPUPROBE_API void gpuprobe_free(char* text);

/* The message of this thread's last failure. It lasts until the next failure. */
GPUPROBE_API const char* gpuprobe_last_error(void);

#ifdef __cplusplus
}
#endif
#endif
