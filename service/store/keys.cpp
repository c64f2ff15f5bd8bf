#include "service/store/keys.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/device/facts.hpp"
#include "io/json.hpp"

namespace gpuprobe {
namespace {

// Stored keys depend on these lists and their order, so they never change. A struct can gain or
// reorder fields without doubling its records.
constexpr std::string_view kDeviceKeyFields =
    "name compute_capability source uuid index node driver_version cuda_version multiprocessors "
    "global_memory free_memory shared_per_block shared_per_block_optin shared_per_multiprocessor "
    "reserved_shared_per_block registers_per_block registers_per_multiprocessor "
    "max_registers_per_thread warp_size max_threads_per_block max_threads_per_multiprocessor "
    "max_blocks_per_multiprocessor max_block max_grid texture_alignment texture_pitch_alignment "
    "max_pitch constant_memory l2_cache cooperative_launch cluster_launch watchdog integrated "
    "sources attributes reference notes";
constexpr std::string_view kKernelKeyFields =
    "name demangled arch registers static_shared stack max_threads id image launch_bounds "
    "required_block cluster explicit_cluster max_cluster_size parameter_bytes barriers ptx_version "
    "toolkit unbounded_stack null_call pointers traits unlinked dropped_code module absent_from "
    "grid_counts_clusters device_runtime launches_graphs max_blocks_per_sm compression_cuda";
constexpr std::string_view kChoiceKeyFields =
    "kernel spec gpu size_class values kind kernel_name note";
constexpr std::string_view kLaunchKeyFields =
    "kernel grid block dynamic_shared opt_in cluster non_portable_cluster cooperative "
    "global_memory pointers carveout";

// The JSON of only the named fields, in the order of their names.
template <class T, const std::string_view& kNames>
std::string named_fields(const T& value) {
  static const std::vector<Field> fields = [] {
    std::vector<Field> named;
    for (const std::string_view name : split(kNames, ' '))
      named.push_back(*std::ranges::find(kShape<T>.fields, name, &Field::name));
    return named;
  }();
  std::string json;
  write_json({.kind = Shape::kStruct, .fields = fields}, &value, JsonStyle::kBrief, json);
  return json;
}

std::string digest(const Profile& device) {
  return hash_of(named_fields<Profile, kDeviceKeyFields>(device));
}

// A GPU and size has one pin, and any number of measured and bad values.
std::string digest(const Choice& choice) {
  return hash_of(named_fields<Choice, kChoiceKeyFields>(
      {.kernel = choice.kernel,
       .spec = choice.spec,
       .gpu = model_key(choice.gpu),
       .size_class = choice.size_class,
       .values = choice.kind == ChoiceKind::kPinned ? Values{} : choice.values,
       .kind = choice.kind}));
}

std::string digest(const SeenLaunch& seen) {
  return hash_of(cat(R"({"program":)", to_json(seen.program), R"(,"gpu":)", to_json(seen.gpu),
                     R"(,"launch":)", named_fields<Launch, kLaunchKeyFields>(seen.launch),
                     R"(,"count":0,"verdict":"unknown","repaired":false})",
                     seen.dry.value_or(false) ? "dry" : ""));
}

std::string digest(const ProgramRun& run) {
  return hash_of(cat(to_json(run.program), to_json(run.gpu), to_json(run.dry), to_json(run.build)));
}

// The last line is the driver of a GPU that was probed, and is empty for any other.
std::string device_title(const Profile& device) {
  std::string architecture = device.compute_capability ? to_text(*device.compute_capability) : "";
  std::erase(architecture, '.');
  return cat(device.name, '\n', device.node.value_or(""), "\nsm_", architecture, '\n',
             device.driver_version.value_or(""), device.source == Source::kProbed ? "" : "\n");
}

}  // namespace

std::string id_of_described(const Kernel& kernel) {
  return hash_of(named_fields<Kernel, kKernelKeyFields>(kernel));
}

std::string key_of(const Record& record) {
  if (record.device) return cat("device/", digest(*record.device));
  if (record.kernel) return cat("kernel/", record.kernel->id);
  if (record.binary) return cat("binary/", record.binary->id);
  if (record.spec) return cat("spec/", record.spec->name);
  if (record.choice) return cat("choice/", digest(*record.choice));
  if (record.run) return cat("run/", digest(*record.run));
  return cat("launch/", digest(record.launch.value()));
}

std::string subject_of(const Record& record) {
  if (record.device) return record.device->uuid ? *record.device->uuid : digest(*record.device);
  if (record.kernel) return record.kernel->name;
  if (record.binary) return record.binary->name;
  if (record.spec) return record.spec->name;
  if (record.choice) return cat(record.choice->kernel, record.choice->spec);
  if (record.run) return record.run->program;
  return record.launch.value().launch.kernel;
}

std::string title_of(const Record& record) {
  if (record.device) return lower(device_title(*record.device));
  if (const auto& kernel = record.kernel) {
    return lower(kernel->demangled.empty() ? kernel->name : kernel->demangled);
  }
  if (const auto& choice = record.choice) {
    return lower(cat(choice->kernel_name, choice->spec, '\n', choice->gpu));
  }
  if (const auto& seen = record.launch) {
    return lower(cat(seen->launch.kernel, '\n', seen->program, '\n', seen->demangled.value_or(""),
                     '\n', seen->gpu));
  }
  return lower(subject_of(record));
}

std::string_view probed_driver_in(std::string_view device_title) {
  return device_title.substr(device_title.rfind('\n') + 1);
}

std::vector<SearchWord> words_of_search(std::string_view search) {
  // Each word is a condition in SQL, so what follows these counts as one.
  constexpr std::size_t kMostWords = 16;
  std::vector<SearchWord> words;
  for (search = trim(search); !search.empty();) {
    const std::size_t end = words.size() == kMostWords ? search.npos : search.find(' ');
    const std::string word = lower(search.substr(0, end));
    words.push_back({word, word.starts_with("_z") || word.starts_with("gpu-")});
    search = trim(search.substr(word.size()));
  }
  return words;
}

}  // namespace gpuprobe
