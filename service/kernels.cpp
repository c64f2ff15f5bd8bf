#include "service/kernels.hpp"

#include "core/base/try.hpp"
#include "core/rules/check.hpp"

namespace gpuprobe {

Result<Images> KernelFinder::find(const std::string& name) {
  auto entry = found_.find(name);
  if (entry == found_.end()) {
    KernelIndex::Group images = GPUPROBE_TRY(look_up(name));
    for (const Kernel* image : images) GPUPROBE_TRY(at(image->name, validate(*image)));
    entry = found_.emplace(name, std::move(images)).first;
  }
  return Images(entry->second);
}

Result<KernelIndex::Group> KernelFinder::look_up(const std::string& name) {
  if (given_.empty()) return stored_.find(name);
  if (!index_) index_.emplace(given_);
  if (name.empty() && index_->groups().size() == 1) return index_->groups().front();
  const Result<const KernelIndex::Group*> found = index_->find(name);
  if (found) return **found;
  return found.error();
}

}  // namespace gpuprobe
