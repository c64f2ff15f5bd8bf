#include "service/kernels.hpp"

#include <unordered_set>

#include "core/base/try.hpp"
#include "core/rules/check.hpp"

namespace gpuprobe {

Result<> KernelFinder::expect(std::span<const Launch> launches) {
  if (!given_.empty()) return {};
  std::unordered_set<std::string_view> seen;
  std::vector<std::string> names;
  for (const Launch& launch : launches) {
    if (seen.insert(launch.kernel).second) names.push_back(launch.kernel);
  }
  std::vector<StoredKernel> groups = GPUPROBE_TRY(stored_.find(names));
  for (std::size_t i = 0; i < names.size(); ++i) GPUPROBE_TRY(keep(names[i], std::move(groups[i])));
  return {};
}

Result<Images> KernelFinder::find(const std::string& name) {
  const auto entry = found_.find(name);
  return entry != found_.end() ? Images(entry->second.images)
                               : keep(name, GPUPROBE_TRY(look_up(name)));
}

Result<Images> KernelFinder::keep(const std::string& name, StoredKernel kernel) {
  for (const Kernel* image : kernel.images) GPUPROBE_TRY(at(image->name, validate(*image)));
  return Images(found_.emplace(name, std::move(kernel)).first->second.images);
}

Result<StoredKernel> KernelFinder::look_up(const std::string& name) {
  if (given_.empty()) return GPUPROBE_TRY(stored_.find({&name, 1})).front();
  if (!index_) index_.emplace(given_);
  if (name.empty() && index_->groups().size() == 1) return StoredKernel{index_->groups().front()};
  const Result<const KernelIndex::Group*> found = index_->find(name);
  if (found) return StoredKernel{**found};
  return found.error();
}

}  // namespace gpuprobe
