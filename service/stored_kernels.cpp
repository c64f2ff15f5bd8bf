#include "service/stored_kernels.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/kernel/build.hpp"
#include "io/in_order.hpp"
#include "io/record_text.hpp"
#include "io/threads.hpp"

namespace gpuprobe {
namespace {

// A rebuild that changes a kernel's parameters gives it another mangled name, and it is still one
// kernel to its author.
Result<std::vector<std::string>> spellings_of_one_kernel(const KernelIndex& index,
                                                         const std::string& typed) {
  const std::vector<const KernelIndex::Group*> groups = GPUPROBE_TRY(index.select(typed));
  std::vector<std::string> names;
  for (const KernelIndex::Group* group : groups) {
    if (short_name(*group->front()) != short_name(*groups.front()->front()))
      return index.find(typed).error();
    names.push_back(group->front()->name);
  }
  return names;
}

}  // namespace

Result<std::vector<RecordHead>> stored_builds(const Call& call) {
  std::vector<RecordHead> builds =
      GPUPROBE_TRY(call.store.heads({.kinds = {RecordKind::kBinary}, .viewer = call.caller.owner}));
  std::ranges::stable_sort(builds, {}, &RecordHead::written_at);
  std::ranges::reverse(builds);
  return builds;
}

Result<std::vector<RecordHead>> builds_named(std::span<const RecordHead> builds,
                                             const std::string& name) {
  std::vector<RecordHead> found;
  std::ranges::copy_if(builds, std::back_inserter(found),
                       [&](const RecordHead& build) { return build.subject == name; });
  if (!found.empty()) return found;
  std::set<std::string_view> programs;
  const std::size_t mark = name.rfind('@');
  for (const RecordHead& build : builds) {
    programs.insert(build.subject);
    if (mark == name.npos || build.subject != name.substr(0, mark) ||
        !build.key.starts_with("binary/" + name.substr(mark + 1))) {
      continue;
    }
    if (!found.empty() && found[0].key != build.key)
      return invalid(quoted(name), " fits several builds");
    found.push_back(build);
  }
  if (!found.empty()) return found;
  return not_found("no program or build named ", quoted(name), " is stored",
                   did_you_mean(name, std::vector(programs.begin(), programs.end())));
}

Result<std::vector<Kernel>> images_in(const Call& call, const Binary& build) {
  constexpr std::size_t kIdsAtOnce = 500;
  // A user's program should start no thread for a build of the usual size.
  constexpr std::size_t kFewestIdsForThreads = 5'000;
  struct Shared {
    std::optional<Kernel> kernel;
    Count uses = 0;
  };
  std::unordered_map<std::string_view, Shared> by_id;
  for (const std::string& id : build.kernels) ++by_id[id].uses;
  // In the order of the index, neighbours share its pages.
  std::vector<std::string_view> ids;
  ids.reserve(by_id.size());
  for (const auto& [id, shared] : by_id) ids.push_back(id);
  std::ranges::sort(ids);
  const auto read_part = [&](std::size_t part) {
    Query query;
    for (std::size_t i = part * kIdsAtOnce; i < std::min((part + 1) * kIdsAtOnce, ids.size()); ++i)
      query.keys.push_back(cat("kernel/", ids[i]));
    return call.find(std::move(query));
  };
  GPUPROBE_TRY(make_in_order<std::vector<Record>>(
      divide_up(std::ssize(ids), kIdsAtOnce),
      ids.size() < kFewestIdsForThreads ? 1 : usable_threads(), [&] { return read_part; },
      [&](std::size_t, std::vector<Record> records) {
        for (Record& record : records) {
          const auto entry = record.kernel ? by_id.find(record.kernel->id) : by_id.end();
          if (entry != by_id.end()) entry->second.kernel = std::move(record.kernel);
        }
      }));
  std::vector<Kernel> images;
  images.reserve(build.kernels.size());
  for_each_kernel(build, [&](const std::string& id, const Kernel* place) {
    auto& [kernel, uses] = by_id[id];
    if (!kernel) return;
    Kernel image = --uses == 0 ? *std::move(kernel) : *kernel;
    images.push_back(place == nullptr ? std::move(image) : placed(std::move(image), *place));
  });
  // A total of only some would pass for the whole build's.
  if (images.size() == build.kernels.size()) return images;
  return not_found("some kernels of ", quoted(build_name(build)),
                   " have been deleted from the store; store its file again");
}

Result<std::vector<StoredKernel>> StoredKernels::find(std::span<const std::string> names) {
  std::vector<StoredKernel> found;
  for (const std::string& name : names) found.push_back({GPUPROBE_TRY(every_image_of(name))});
  GPUPROBE_TRY(narrow_to_builds(found));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (build_ && !found[i].build)
      return not_found(quoted(*build_), " has no kernel named ", quoted(names[i]));
    const auto is_overload = [&](const Kernel* image) {
      return image->name != found[i].images[0]->name;
    };
    if (std::ranges::none_of(found[i].images, is_overload)) continue;
    std::vector<Kernel> overloads;
    for (const Kernel* image : found[i].images) overloads.push_back(*image);
    GPUPROBE_TRY(at("in the store", KernelIndex(overloads).find(names[i])));
  }
  return found;
}

Result<std::vector<StoredKernel>> StoredKernels::find_latest_builds(
    std::span<const std::string> ids) {
  std::vector<StoredKernel> found;
  for (const std::string& id : ids) {
    const std::optional<Record> known = GPUPROBE_TRY(call_.find_key("kernel/" + id));
    found.push_back({known && known->kernel ? GPUPROBE_TRY(every_image_of(known->kernel->name))
                                            : KernelIndex::Group()});
  }
  GPUPROBE_TRY(narrow_to_builds(found));
  return found;
}

KernelIndex::Group StoredKernels::keep(std::vector<Record> records) {
  KernelIndex::Group images;
  std::set<std::string_view> keys;
  for (Record& record : records) {
    if (record.kernel && keys.insert(record.key).second)
      images.push_back(&kernels_.emplace_back(*std::move(record.kernel)));
  }
  return images;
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
    for (const std::string& mangled : GPUPROBE_TRY(at("in the store", mangled_names_of(name)))) {
      for (Record& record : GPUPROBE_TRY(call_.find({.kinds = kinds, .subject = mangled})))
        records.push_back(std::move(record));
    }
  }
  if (records.empty()) return not_found(quoted(name), " has just been deleted from the store");
  return keep(std::move(records));
}

Result<std::vector<std::string>> StoredKernels::mangled_names_of(const std::string& typed) const {
  constexpr Count kMostCandidates = 10'000;
  // From the narrowest search to the widest. The last only finds names to offer in the error.
  std::vector searches{typed.substr(0, typed.find_first_of("*?[")),
                       typed.substr(0, typed.find_first_of("<(*?[")), std::string()};
  searches.erase(std::unique(searches.begin(), searches.end()), searches.end());
  for (const std::string& search : searches) {
    std::vector<Kernel> kernels;
    for (Record& record : GPUPROBE_TRY(call_.find(
             {.kinds = {RecordKind::kKernel}, .search = search, .limit = kMostCandidates + 1})))
      kernels.push_back(std::move(record.kernel.value()));
    Result<std::vector<std::string>> found = spellings_of_one_kernel(KernelIndex(kernels), typed);
    // One match among some of the candidates may not be the only match.
    const bool partial = std::ssize(kernels) > kMostCandidates;
    if (found ? !partial : found.error().kind != ErrorKind::kNotFound) return found;
    if (partial && (found || !search.empty())) {
      return too_large(quoted(typed), " is like more than ", kMostCandidates,
                       " kernels; give the name as inspect prints it, or the mangled one");
    }
    if (search.empty()) return found;
  }
  return not_found("no kernel is named ", quoted(typed));
}

// Leaves each kernel the images of the first build that has any of them.
Result<> StoredKernels::narrow_to_builds(std::span<StoredKernel> kernels) {
  // The images of the kernels that no build has had yet, by id.
  std::unordered_multimap<std::string_view, std::pair<StoredKernel*, const Kernel*>> open;
  for (StoredKernel& kernel : kernels) {
    for (const Kernel* image : kernel.images) open.emplace(image->id, std::pair(&kernel, image));
  }
  if (open.empty()) return {};
  std::vector<RecordHead> builds = GPUPROBE_TRY(stored_builds(call_));
  if (build_) builds = {GPUPROBE_TRY(builds_named(builds, *build_)).front()};
  for (auto head = builds.begin(); head != builds.end() && !open.empty(); ++head) {
    const std::optional<Record> record = GPUPROBE_TRY(call_.find_key(head->key));
    if (!record || !record->binary) continue;
    const Binary& build = *record->binary;
    for_each_kernel(build, [&](const std::string& id, const Kernel* place) {
      for (auto [entry, end] = open.equal_range(id); entry != end; ++entry) {
        auto [kernel, image] = entry->second;
        if (!kernel->build) *kernel = {.build = build_name(build)};
        kernel->images.push_back(place == nullptr ? image
                                                  : &kernels_.emplace_back(placed(*image, *place)));
      }
    });
    std::erase_if(open, [](const auto& entry) { return entry.second.first->build.has_value(); });
  }
  return {};
}

}  // namespace gpuprobe
