#include "service/stored_kernels.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/try.hpp"

namespace gpuprobe {

Result<std::vector<KernelIndex::Group>> StoredKernels::find(std::span<const std::string> names) {
  std::vector<KernelIndex::Group> groups;
  for (const std::string& name : names) groups.push_back(GPUPROBE_TRY(every_image_of(name)));
  GPUPROBE_TRY(keep_newest_builds(groups));
  return groups;
}

Result<KernelIndex::Group> StoredKernels::every_image_of(const std::string& name) {
  if (name.empty()) return invalid("the request names no kernel");
  const std::vector kinds{RecordKind::kKernel};
  std::vector<Record> records = GPUPROBE_TRY(call_.find({.kinds = kinds, .subject = name}));
  if (records.empty()) records = GPUPROBE_TRY(call_.find({.keys = {cat("kernel/", name)}}));
  if (records.empty()) {
    // Each search goes through every stored kernel.
    constexpr Count kMostSearches = 200;
    if (++searches_ > kMostSearches) {
      return too_large("a request may search the store for at most ", kMostSearches,
                       " readable names; give mangled ones");
    }
    const std::string mangled = GPUPROBE_TRY(at("in the store", mangled_name_of(name)));
    records = GPUPROBE_TRY(call_.find({.kinds = kinds, .subject = mangled}));
  }
  if (records.empty()) return not_found(quoted(name), " has just been deleted from the store");
  KernelIndex::Group images;
  for (Record& record : records)
    images.push_back(&kernels_.emplace_back(*std::move(record.kernel)));
  return images;
}

Result<std::string> StoredKernels::mangled_name_of(const std::string& typed) const {
  constexpr Count kMostCandidates = 10'000;
  // From the narrowest search to the widest; the last only finds names to offer.
  std::vector searches{typed.substr(0, typed.find_first_of("*?[")),
                       typed.substr(0, typed.find_first_of("<(*?[")), std::string()};
  searches.erase(std::unique(searches.begin(), searches.end()), searches.end());
  for (const std::string& search : searches) {
    std::vector<Kernel> kernels;
    for (Record& record : GPUPROBE_TRY(call_.find(
             {.kinds = {RecordKind::kKernel}, .search = search, .limit = kMostCandidates + 1})))
      kernels.push_back(*std::move(record.kernel));
    const KernelIndex index(kernels);
    const Result<const KernelIndex::Group*> found = index.find(typed);
    // One match among some of the candidates may not be the only match.
    const bool partial = std::ssize(kernels) > kMostCandidates;
    if (found && !partial) return (*found)->front()->name;
    if (!found && found.error().kind != ErrorKind::kNotFound) return found.error();
    if (partial && (found || !search.empty())) {
      return too_large(quoted(typed), " is like more than ", kMostCandidates,
                       " kernels; give the name as inspect prints it, or the mangled one");
    }
    if (search.empty()) return found.error();
  }
  return not_found("no kernel is named ", quoted(typed));
}

// An older build's images must not make a rebuilt kernel look portable.
Result<> StoredKernels::keep_newest_builds(std::span<KernelIndex::Group> groups) const {
  // The groups that no binary has decided yet, by the ids of their images.
  std::unordered_multimap<std::string_view, KernelIndex::Group*> open;
  for (KernelIndex::Group& group : groups) {
    if (group.size() == 1) continue;
    for (const Kernel* image : group) open.emplace(image->id, &group);
  }
  Query query{.kinds = {RecordKind::kBinary}, .newest_first = true, .limit = 1};
  while (!open.empty()) {
    const std::vector<Record> next = GPUPROBE_TRY(call_.find(query));
    if (next.empty()) break;
    query.before_revision = next[0].revision;
    std::unordered_set<std::string_view> built;
    std::unordered_set<KernelIndex::Group*> decided;
    for (const std::string& id : next[0].binary->kernels) {
      for (auto [entry, end] = open.equal_range(id); entry != end; ++entry) {
        built.insert(id);
        decided.insert(entry->second);
      }
    }
    for (KernelIndex::Group* group : decided)
      std::erase_if(*group, [&](const Kernel* image) { return !built.contains(image->id); });
    std::erase_if(open, [&](const auto& entry) { return decided.contains(entry.second); });
  }
  return {};
}

}  // namespace gpuprobe
