#pragma once

#pragma GCC visibility push(default)
extern "C" {
int cublasCreate_v2(void** handle);
int cublasSscal_v2(void* handle, int count, const float* factor, float* x, int step);
int cublasSdot_v2(void* handle, int count, const float* x, int x_step, const float* y, int y_step,
                  float* result);
// No release has this one.
int cublasOfTheFuture(void* handle, float* result);
}
#pragma GCC visibility pop
