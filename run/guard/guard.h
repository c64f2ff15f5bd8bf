/* Turns the guard on inside a running process, such as a notebook. Load libgpuprobe_guard.so. */
#ifndef GPUPROBE_GUARD_H
#define GPUPROBE_GUARD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Writes the caller's place, such as "train.py:41", as a C string of at most `size` bytes. It runs
 * on the thread that made the CUDA call, once for each new finding, with no lock held. */
typedef void (*gpuprobe_guard_locate)(void* context, char* place, size_t size);

/* Checks every launch from now on, and prints findings on standard error. Returns NULL, or the
 * reason that the process is not guarded. `settings` is NULL or JSON, such as {"repair": true};
 * "as" takes a profile as `gpuprobe show --json` prints it. `locate` may be NULL. When the guard is
 * already on, only `locate` changes. */
const char* gpuprobe_guard_start(const char* settings, gpuprobe_guard_locate locate, void* context);

/* What has been seen since the start, as `gpuprobe run` prints it at the end, or as JSON. Here and
 * above, the text lasts until this thread's next call. */
const char* gpuprobe_guard_summary(int as_json);

/* Stops checking and forgets `locate`. Call it before `locate` becomes invalid. */
void gpuprobe_guard_stop(void);

/* The driver calls this in a library that CUDA_INJECTION64_PATH names. */
int InitializeInjection(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
