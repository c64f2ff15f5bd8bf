#include "core/rules/modules.hpp"

#include <algorithm>

#include "core/rules/image_fit.hpp"

namespace gpuprobe {
namespace {

int best_rank(Images module, const Profile& gpu) {
  int best = 0;
  for (const Kernel* image : module)
    best =
        std::max(best, rank_of(image->arch, gpu.compute_capability.value_or(ComputeCapability{})));
  return best;
}

bool share_a_target(Images a, Images b) {
  return std::ranges::find_first_of(a, b, {}, &Kernel::arch, &Kernel::arch) != a.end();
}

}  // namespace

std::vector<Images> split_modules(Images images) {
  std::vector<Images> modules;
  while (!images.empty()) {
    std::size_t length = 1;
    while (length < images.size() && images[length]->module == images[0]->module) ++length;
    modules.push_back(images.first(length));
    images = images.subspan(length);
  }
  return modules;
}

std::vector<std::vector<const Kernel*>> modules_for(const Profile& gpu, Images images) {
  const std::vector<Images> modules = split_modules(images);
  // By family: the position of the module that suits the GPU best.
  std::map<Count, std::size_t> best;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const std::optional<Count>& family = modules[i].front()->module_family;
    if (!family) continue;
    std::size_t& leader = best.try_emplace(*family, i).first->second;
    if (best_rank(modules[i], gpu) > best_rank(modules[leader], gpu)) leader = i;
  }
  std::vector<std::vector<const Kernel*>> joined(modules.size());
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const std::optional<Count>& family = modules[i].front()->module_family;
    const std::size_t leader = family ? best.at(*family) : i;
    auto& into = joined[share_a_target(modules[i], modules[leader]) ? i : leader];
    into.insert(into.end(), modules[i].begin(), modules[i].end());
  }
  std::erase_if(joined, [](const auto& module) { return module.empty(); });
  return joined;
}

}  // namespace gpuprobe
