#include "core/kernel/index.hpp"

#include <fnmatch.h>

#include <algorithm>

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

bool is_named(const KernelIndex::Group& group, const std::string& typed) {
  const Kernel& kernel = *group.front();
  const std::string_view name = short_name(kernel);
  const std::string_view whole = readable_name(kernel);
  const std::string_view with_parameters = whole.substr(name.data() - whole.data());
  return name.substr(0, name.find('<')) == typed || without_spaces(name) == typed ||
         without_spaces(with_parameters) == typed || without_spaces(whole) == typed ||
         std::any_of(group.begin(), group.end(), [&](const Kernel* k) { return k->id == typed; });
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
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

KernelIndex::KernelIndex(std::span<const Kernel> kernels) {
  for (const Kernel& kernel : kernels) {
    const auto [entry, added] = by_name_.emplace(kernel.name, groups_.size());
    if (added) groups_.emplace_back();
    groups_[entry->second].push_back(&kernel);
  }
}

Result<std::vector<const KernelIndex::Group*>> KernelIndex::select(std::string_view pattern) const {
  std::vector<const Group*> found;
  if (const auto exact = by_name_.find(pattern); exact != by_name_.end()) {
    return std::vector{&groups_[exact->second]};
  }
  const auto collect = [&](auto matches, const std::string& typed) {
    for (const Group& group : groups_) {
      if (!typed.empty() && matches(group, typed)) found.push_back(&group);
    }
  };
  collect(is_named, without_spaces(pattern));
  if (found.empty() && pattern.find_first_of("*?[") != std::string_view::npos) {
    collect(matches_glob, std::string(pattern));
  }
  if (!found.empty()) return found;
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
