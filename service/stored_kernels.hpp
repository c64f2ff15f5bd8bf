#pragma once

#include <deque>
#include <memory_resource>

#include "core/kernel/index.hpp"
#include "service/call.hpp"

namespace gpuprobe {

// Looks up kernels in the store for one request. What it returns lasts as long as it does.
class StoredKernels {
 public:
  explicit StoredKernels(const Call& call) : call_(call) {}

  // By mangled name, id, readable name or glob: the images of the newest build that has it.
  Result<KernelIndex::Group> find(const std::string& name);

 private:
  Result<std::string> mangled_name_of(const std::string& typed) const;
  Result<KernelIndex::Group> of_newest_binary(KernelIndex::Group images);
  // False when every binary has been read.
  Result<bool> read_older_binary();

  const Call& call_;
  std::deque<Kernel> kernels_;
  // The binaries read so far, newest first, and the first of them that holds each id.
  std::deque<Record> binaries_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::string_view, std::size_t> newest_with_{&arena_};
  bool read_all_ = false;
  Count searches_ = 0;
};

}  // namespace gpuprobe
