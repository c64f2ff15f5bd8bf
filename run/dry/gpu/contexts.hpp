#pragma once

#include <gpuprobe/types/basic.hpp>

#include "run/dry/gpu/handles.hpp"

struct CUctx_st {
  unsigned long long id = 0;
  unsigned flags = 0;
  // By CUlimit, where the program has set them.
  std::map<int, std::size_t> limits;
  int cache_config = CU_FUNC_CACHE_PREFER_NONE;
  // A kernel has faulted, and every later call fails for that reason.
  cudaError_t fault = cudaSuccess;
};

namespace gpuprobe::dry {

// The process's contexts, and each thread's stack of them. Not thread-safe.
class Contexts {
 public:
  CUcontext create(unsigned flags);
  // Frees its memory too.
  void destroy(CUcontext context);
  // A null handle means the current one.
  CUctx_st& at(CUcontext context) const;

  CUcontext retain_primary();
  void release_primary();
  void reset_primary();
  bool primary_is_active() const { return primary_->id != 0; }
  CUctx_st& primary() const { return *primary_; }

  // As the runtime does before most calls.
  void make_primary_current_if_none();

  // Fails if the thread has none.
  CUctx_st& current() const;
  CUcontext current_or_null() const;
  void set_current(CUcontext context);
  void push(CUcontext context);
  CUcontext pop();

 private:
  void activate(CUctx_st& context);
  void deactivate(CUctx_st& context);

  Handles<CUctx_st, cudaErrorDeviceUninitialized> contexts_;
  CUcontext primary_ = contexts_.add();
  Count primary_references_ = 0;
  bool runtime_retained_ = false;
  Count active_ = 0;
  unsigned long long last_id_ = 0;
};

}  // namespace gpuprobe::dry
