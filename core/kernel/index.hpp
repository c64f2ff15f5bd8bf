#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/kernel.hpp>
#include <memory>
#include <span>
#include <unordered_map>

namespace gpuprobe {

// Groups kernels by name, so that each group is one kernel in all of its images.
// It points into `kernels`, which must outlive it. Reading it is thread-safe.
class KernelIndex {
 public:
  using Group = std::vector<const Kernel*>;

  explicit KernelIndex(std::span<const Kernel> kernels);

  // In order of first appearance.
  std::span<const Group> groups() const { return groups_; }

  // By mangled name; else by id, by demangled name with or without its parameters, or by glob.
  // When nothing matches, the first few errors offer the nearest names.
  Result<std::vector<const Group*>> select(std::string_view pattern) const;

  // As select, where several matches are an error.
  Result<const Group*> find(std::string_view name) const;

 private:
  struct Searches;

  std::vector<const Group*> spelled(const std::string& typed) const;

  std::shared_ptr<Searches> searches_;
  std::vector<Group> groups_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

// "ns::scale<float>" for "void ns::scale<float>(float*, int)".
std::string_view short_name(const Kernel& kernel);
// The same, cut to a length that suits a table.
std::string kernel_label(const Kernel& kernel);

}  // namespace gpuprobe
