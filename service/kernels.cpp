#include "service/kernels.hpp"

#include "core/base/try.hpp"
#include "core/rules/check.hpp"

namespace gpuprobe {
namespace {

// An older build's images must not make a rebuilt kernel look portable.
Result<KernelIndex::Group> of_newest_binary(const Call& call, KernelIndex::Group images) {
  Query query{.kinds = {RecordKind::kBinary},
              .viewer = call.caller.owner,
              .newest_first = true,
              .limit = 1};
  while (images.size() > 1) {
    const std::vector<Record> next = GPUPROBE_TRY(call.store.find(query));
    if (next.empty()) break;
    const std::vector<std::string>& ids = next[0].binary->kernels;
    KernelIndex::Group built;
    std::copy_if(images.begin(), images.end(), std::back_inserter(built), [&](const Kernel* image) {
      return std::find(ids.begin(), ids.end(), image->id) != ids.end();
    });
    if (!built.empty()) return built;
    query.before_revision = next[0].revision;
  }
  return images;
}

}  // namespace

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
  if (given_.empty()) return look_up_stored(name);
  if (!index_) index_.emplace(given_);
  if (name.empty() && index_->groups().size() == 1) return index_->groups().front();
  const Result<const KernelIndex::Group*> found = index_->find(name);
  if (found) return **found;
  return found.error();
}

Result<KernelIndex::Group> KernelFinder::look_up_stored(const std::string& name) {
  if (name.empty()) return invalid("the request names no kernel");
  constexpr Count kMostCandidates = 10'000;
  const std::vector kinds{RecordKind::kKernel};
  // From the cheapest to the widest; the last only finds names to offer.
  const std::array queries{Query{.kinds = kinds, .subject = name},
                           Query{.keys = {cat("kernel/", name)}},
                           Query{.kinds = kinds,
                                 .search = name.substr(0, name.find_first_of("<(*?[")),
                                 .limit = kMostCandidates},
                           Query{.kinds = kinds, .limit = kMostCandidates}};
  std::vector<Kernel>& kernels = stored_.emplace_back();
  for (const Query& query : queries) {
    for (Record& record : GPUPROBE_TRY(call_.find(query)))
      kernels.push_back(std::move(*record.kernel));
    if (!kernels.empty()) break;
  }
  const KernelIndex index(kernels);
  return of_newest_binary(call_, *GPUPROBE_TRY(at("in the store", index.find(name))));
}

}  // namespace gpuprobe
