#include "core/kernel/index.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

std::string_view readable_name(const Kernel& kernel) {
  return kernel.demangled.empty() ? kernel.name : kernel.demangled;
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase(result, ' ');
  return result;
}

// Calls use(text) for each way to name a kernel but by its mangled name.
template <class Use>
void for_each_spelling(const KernelIndex::Group& group, Use use) {
  const Kernel& kernel = *group.front();
  const std::string_view name = short_name(kernel);
  const std::string_view whole = readable_name(kernel);
  const std::string_view with_parameters = whole.substr(name.data() - whole.data());
  use(name.substr(0, name.find('<')));
  for (const std::string_view text : {name, with_parameters, whole}) use(without_spaces(text));
  for (const Kernel* image : group) use(image->id);
}

bool matches_glob(const KernelIndex::Group& group, const std::string& glob) {
  const Kernel& kernel = *group.front();
  const auto matches = [&](const std::string& name) {
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  };
  return matches(kernel.name) || matches(kernel.demangled) ||
         matches(std::string(short_name(kernel)));
}

}  // namespace

std::string_view short_name(const Kernel& kernel) {
  std::string_view name = readable_name(kernel);
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (depth == 0) return i > 0 ? name.substr(0, i) : name;
  }
  return name;
}

std::string kernel_label(const Kernel& kernel) {
  constexpr std::size_t kLongest = 48;
  const std::string_view name = short_name(kernel);
  return name.size() <= kLongest ? std::string(name) : cat(name.substr(0, kLongest - 3), "...");
}

// A file of launches may ask for thousands of names, so no search may visit every kernel each time.
struct KernelIndex::Searches {
  std::once_flag indexed;
  // The hash of each spelling and its group's position, sorted.
  std::vector<std::pair<std::size_t, std::size_t>> spellings;
  std::atomic<std::size_t> globbed = 0;
  std::atomic<std::size_t> misses = 0;
};

std::vector<const KernelIndex::Group*> KernelIndex::spelled(const std::string& typed) const {
  constexpr std::hash<std::string_view> kHash;
  auto& spellings = searches_->spellings;
  std::call_once(searches_->indexed, [&] {
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      for_each_spelling(groups_[i], [&](std::string_view text) {
        if (!text.empty()) spellings.emplace_back(kHash(text), i);
      });
    }
    std::sort(spellings.begin(), spellings.end());
    spellings.erase(std::unique(spellings.begin(), spellings.end()), spellings.end());
  });
  std::vector<const Group*> found;
  const std::pair<std::size_t, std::size_t> first{kHash(typed), 0};
  for (auto entry = std::lower_bound(spellings.begin(), spellings.end(), first);
       entry != spellings.end() && entry->first == first.first; ++entry) {
    bool same = false;
    for_each_spelling(groups_[entry->second],
                      [&](std::string_view text) { same |= text == typed; });
    if (same) found.push_back(&groups_[entry->second]);
  }
  return found;
}

KernelIndex::KernelIndex(std::span<const Kernel> kernels)
    : searches_(std::make_shared<Searches>()) {
  for (const Kernel& kernel : kernels) {
    const auto [entry, added] = by_name_.emplace(kernel.name, groups_.size());
    if (added) groups_.emplace_back();
    groups_[entry->second].push_back(&kernel);
  }
}

Result<std::vector<const KernelIndex::Group*>> KernelIndex::select(std::string_view pattern) const {
  constexpr std::size_t kMostGlobbed = 5'000'000;
  constexpr std::size_t kMostHints = 4;
  if (const auto exact = by_name_.find(pattern); exact != by_name_.end()) {
    return std::vector{&groups_[exact->second]};
  }
  std::vector<const Group*> found = spelled(without_spaces(pattern));
  if (found.empty() && pattern.find_first_of("*?[") != std::string_view::npos) {
    if (searches_->globbed.fetch_add(groups_.size()) > kMostGlobbed) {
      return too_large("globs times kernels is over the limit of ", kMostGlobbed, "; name ",
                       quoted(pattern), " in full");
    }
    const std::string glob(pattern);
    for (const Group& group : groups_) {
      if (matches_glob(group, glob)) found.push_back(&group);
    }
  }
  if (!found.empty()) return found;
  if (++searches_->misses > kMostHints) return not_found("no kernel is named ", quoted(pattern));
  std::vector<std::string_view> names;
  names.reserve(groups_.size());
  for (const Group& group : groups_) names.push_back(short_name(*group.front()));
  return not_found("no kernel is named ", quoted(pattern), did_you_mean(pattern, names));
}

Result<const KernelIndex::Group*> KernelIndex::find(std::string_view name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end())
    return &groups_[exact->second];
  const std::vector<const Group*> found = GPUPROBE_TRY(select(name));
  if (found.size() == 1) return found.front();
  return invalid(quoted(name), " matches ", found.size(), " kernels, such as ",
                 quoted(readable_name(*found[0]->front())), " and ",
                 quoted(readable_name(*found[1]->front())), "; name one in full");
}

}  // namespace gpuprobe
