#pragma once

#include <deque>

#include "core/kernel/index.hpp"
#include "service/call.hpp"

namespace gpuprobe {

struct StoredKernel {
  KernelIndex::Group images;
  // The build that they come from. Absent for a kernel that was stored by itself.
  std::optional<std::string> build;
};

// The stored builds that the caller can see, with the one that was stored last first.
Result<std::vector<RecordHead>> stored_builds(const Call& call);

// Of `builds`, all those of a program, or the one that a name such as "app@1a2b3c" stands for.
Result<std::vector<RecordHead>> builds_named(std::span<const RecordHead> builds,
                                             const std::string& name);

// Every image of every kernel in a build, in the order of its file.
Result<std::vector<Kernel>> images_in(const Call& call, const Binary& build);

// Looks up kernels in the store for one request. What it returns lasts as long as it does.
class StoredKernels {
 public:
  // `build` is as in CheckRequest.
  explicit StoredKernels(const Call& call, std::optional<std::string> build = {})
      : call_(call), build_(std::move(build)) {}

  // By mangled name, id, readable name or glob. An older build's images must not make a rebuilt
  // kernel look portable, so each has the images of one build. One call for many names reads the
  // builds once.
  Result<std::vector<StoredKernel>> find(std::span<const std::string> names);
  // For each id, the kernel of that name as it was built last. It has no images if the id is
  // unknown.
  Result<std::vector<StoredKernel>> find_latest_builds(std::span<const std::string> ids);

 private:
  KernelIndex::Group keep(std::vector<Record> records);
  Result<KernelIndex::Group> every_image_of(const std::string& name);
  Result<std::vector<std::string>> mangled_names_of(const std::string& typed) const;
  Result<> narrow_to_builds(std::span<StoredKernel> kernels);

  const Call& call_;
  const std::optional<std::string> build_;
  std::deque<Kernel> kernels_;
  Count searches_ = 0;
};

}  // namespace gpuprobe
