#include <algorithm>
#include <set>

#include "io/records_file.hpp"
#include "service/handler.hpp"
#include "service/parameters.hpp"
#include "service/stored_kernels.hpp"

namespace gpuprobe {
namespace {

Result<ExportResponse> export_page(const Call& call, std::optional<Count> cursor) {
  const std::string& owner = call.caller.owner;
  // A file has one version of each spec and choice, which is the caller's own if there is one.
  std::set<std::string> own_keys;
  if (!owner.empty()) {
    for (RecordHead& head : GPUPROBE_TRY(call.store.heads(
             {.kinds = {RecordKind::kSpec, RecordKind::kChoice}, .viewer = owner}))) {
      if (!head.owner.empty()) own_keys.insert(std::move(head.key));
    }
  }
  RecordsWriter writer(!cursor);
  ExportResponse response;
  Query query{.viewer = owner, .after_revision = cursor, .limit = 20'000, .most_bytes = kPageBytes};
  bool more = true;
  while (more && response.records == 0) {
    Count reached = 0;
    more = GPUPROBE_TRY(call.store.scan(query, [&](Record&& record) {
      reached = record.revision;
      if (record.owner.empty() && own_keys.contains(record.key)) return;
      writer.add(record);
      ++response.records;
    }));
    query.after_revision = reached;
  }
  if (more) response.next_cursor = query.after_revision;
  response.text = std::move(writer).finish(!more);
  return response;
}

// Gathers specs and kernels with their values, in an order that keeps a committed file's diffs
// small.
class Selection {
 public:
  explicit Selection(const Call& call) : call_(call), kernels_(call) {}

  Result<> add(const std::string& name) {
    StoredParameters stored = GPUPROBE_TRY(find_parameters(call_, name));
    if (stored.specs.empty()) {
      const Result<std::vector<StoredKernel>> kernel = kernels_.find({&name, 1});
      if (!kernel && stored.values.empty()) {
        const bool is_unknown = kernel.error().kind == ErrorKind::kNotFound;
        return is_unknown ? require_parameters(call_, name).error() : kernel.error();
      }
      if (kernel) {
        const KernelIndex::Group& images = kernel->front().images;
        kernel_images_[images.front()->name] = images;
        take(GPUPROBE_TRY(find_parameters(call_, std::string(short_name(*images.front())))));
      }
    }
    take(std::move(stored));
    return {};
  }

  ExportResponse finish() && {
    RecordsWriter writer;
    Count count = std::ssize(specs_) + std::ssize(values_);
    for (const auto& [key, spec] : specs_) writer.add(spec);
    for (const auto& [name, images] : kernel_images_) {
      for (const Kernel* image : images) writer.add({.kernel = *image});
      count += std::ssize(images);
    }
    std::vector<const StoredValue*> values;
    for (const auto& [key, value] : values_) values.push_back(&value);
    const auto order = [](const StoredValue* value) {
      const Choice& choice = value->choice;
      return std::tie(value->name, choice.gpu, choice.size_class, choice.kind, choice.values,
                      value->key);
    };
    std::ranges::sort(values, {}, order);
    for (const StoredValue* value : values)
      writer.add({.choice = value->choice,
                  .author = value->author,
                  .written_at = value->written_at,
                  .unknown_fields = value->unknown_fields});
    return {.text = std::move(writer).finish(), .records = count};
  }

 private:
  void take(StoredParameters stored) {
    for (Record& record : stored.specs) {
      // It holds a path of this machine.
      record.spec.value().source.reset();
      specs_[record.key] = record;
    }
    for (StoredValue& value : stored.values) values_[value.key] = value;
  }

  const Call& call_;
  StoredKernels kernels_;
  std::map<std::string, Record> specs_;
  std::map<std::string, KernelIndex::Group> kernel_images_;
  std::map<std::string, StoredValue> values_;
};

Result<ExportResponse> export_records(const Call& call, const ExportRequest& request) {
  constexpr std::size_t kMostExportedNames = 1000;
  if (request.only.empty()) return export_page(call, request.cursor);
  if (request.only.size() > kMostExportedNames)
    return too_large("only takes at most ", kMostExportedNames, " names");
  Selection selection(call);
  for (const std::string& name : request.only) GPUPROBE_TRY(selection.add(name));
  return std::move(selection).finish();
}

}  // namespace

constinit const Method kExportMethod = method<ExportRequest, export_records>(Role::kReader);

}  // namespace gpuprobe
