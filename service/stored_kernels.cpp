#include "service/stored_kernels.hpp"

#include <algorithm>

#include "core/base/try.hpp"

namespace gpuprobe {

Result<KernelIndex::Group> StoredKernels::find(const std::string& name) {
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
  return of_newest_binary(std::move(images));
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
Result<KernelIndex::Group> StoredKernels::of_newest_binary(KernelIndex::Group images) {
  const auto age = [&](const Kernel* image) {
    const auto known = newest_with_.find(image->id);
    return known == newest_with_.end() ? SIZE_MAX : known->second;
  };
  while (images.size() > 1) {
    const std::size_t newest = age(*std::ranges::min_element(images, {}, age));
    if (newest != SIZE_MAX) {
      std::erase_if(images, [&](const Kernel* image) { return age(image) != newest; });
      break;
    }
    if (!GPUPROBE_TRY(read_older_binary())) break;
  }
  return images;
}

Result<bool> StoredKernels::read_older_binary() {
  if (read_all_) return false;
  Query query{.kinds = {RecordKind::kBinary}, .newest_first = true, .limit = 1};
  if (!binaries_.empty()) query.before_revision = binaries_.back().revision;
  std::vector<Record> next = GPUPROBE_TRY(call_.find(query));
  read_all_ = next.empty();
  if (read_all_) return false;
  for (const std::string& id : binaries_.emplace_back(std::move(next[0])).binary->kernels)
    newest_with_.emplace(id, binaries_.size() - 1);
  return true;
}

}  // namespace gpuprobe
