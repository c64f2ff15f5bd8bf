#pragma once

#include <functional>

#include "run/guard/cupti/abi.hpp"

namespace gpuprobe::cupti {

// CUPTI's activity records of kernels. A process has one such stream. Thread-safe.
class KernelRecords {
 public:
  // Is called on any thread, for each kernel that has finished. It is never destroyed.
  using Sink = std::function<void(const KernelRecord&)>;

  explicit KernelRecords(void* library);

  // Takes over the stream. Returns false if this CUPTI has none.
  bool listen(Sink sink) const;
  // Kernels that are launched while it is on get a record.
  void turn(bool on) const;
  // Delivers the buffers whose kernels have all finished, or with `forced` every buffer.
  void flush(bool forced) const;

 private:
  RegisterBuffers register_;
  TurnActivity enable_;
  TurnActivity disable_;
  FlushActivity flush_;
  NextRecord next_;
};

}  // namespace gpuprobe::cupti
