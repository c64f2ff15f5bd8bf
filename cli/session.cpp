#include "cli/session.hpp"

#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>

#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/device/listing.hpp"
#include "io/file.hpp"
#include "service/local_gpus.hpp"

namespace gpuprobe {
namespace {

// A daemon on this machine numbers the GPUs by its own environment. Where ours numbers them in
// another way, this returns the GPUs as this process sees them, and otherwise null.
const ProbeOutcome* gpus_of_this_process() {
  const std::string address = environment("GPUPROBE_ADDRESS").value_or("unix:");
  const bool is_local = address.starts_with("unix:") || address.find_first_of("/.") == 0;
  if (!is_local || !(std::getenv("CUDA_VISIBLE_DEVICES") || std::getenv("CUDA_DEVICE_ORDER"))) {
    return nullptr;
  }
  static const auto outcome = probe_in_process()->latest();
  return outcome.get();
}

Result<GpuRef> by_name_or_index(const std::string& name) {
  // No machine has more, and the service has advice for numbers such as 86 and 760.
  constexpr Count kMostGpus = 20;
  const Result<Count> index = name.size() <= 2 ? parse_count(name) : kMostGpus;
  const ProbeOutcome* own = index && *index < kMostGpus ? gpus_of_this_process() : nullptr;
  if (own == nullptr) return GpuRef{.name = name};
  if (*index < std::ssize(own->gpus)) return GpuRef{.name = name, .profile = *own->gpus[*index]};
  return not_found("there is no GPU ", name, ": this process sees ", own->gpus.size(),
                   own->error ? cat(" (", *own->error, ')') : "", "; check CUDA_VISIBLE_DEVICES");
}

}  // namespace

Api& Session::api() {
  if (!api_) api_ = connect(connection);
  return *api_;
}

void Session::print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Session::tell(std::string_view message) {
  std::fflush(stdout);
  std::fprintf(stderr, "gpuprobe: %s\n", printable(message).c_str());
}

void GpuOption::declare(Options& options) {
  options.texts("--gpu", "GPU", names_,
                "An index, UUID, sm_86, sm_75+, model name, file with a pasted listing, common, "
                "stored or all. Repeats; the default is this machine's GPUs");
}

Result<std::vector<GpuRef>> GpuOption::references() const { return gpu_references(names_); }

Result<std::vector<GpuRef>> gpu_references(const std::vector<std::string>& names) {
  std::vector<GpuRef> references;
  for (const std::string& name : names) references.push_back(GPUPROBE_TRY(gpu_reference(name)));
  return references;
}

Result<std::vector<Profile>> GpuOption::profiles(Session& session) const {
  return resolve_profiles(session, GPUPROBE_TRY(references()));
}

Result<GpuRef> gpu_reference(const std::string& name) {
  struct stat status {};
  const bool exists = stat(name.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
  const bool is_keyword = name == "all" || name == "common" || name == "stored" ||
                          parse_compute_capability(name) ||
                          name.find_first_not_of("0123456789") == std::string::npos;
  const bool looks_like_a_path =
      name == "-" || name.find('/') != std::string::npos || name.ends_with(".txt");
  if (is_keyword || (!exists && !looks_like_a_path)) return by_name_or_index(name);
  std::string listing = GPUPROBE_TRY(read_text(name, kLargestListing));
  if (trim(listing).empty()) return invalid(name, ": the file is empty");
  return GpuRef{.name = name, .listing = std::move(listing)};
}

Result<std::vector<Profile>> resolve_profiles(Session& session, std::vector<GpuRef> references) {
  if (const ProbeOutcome* own = references.empty() ? gpus_of_this_process() : nullptr) {
    if (own->gpus.empty()) return by_name_or_index("0").error();
    for (const Gpu& gpu : own->gpus) references.push_back({.profile = *gpu});
  }
  DevicesResponse response = GPUPROBE_TRY(session.call(DevicesRequest{std::move(references)}));
  // Asking for the first GPU gets the service's own words for there being none.
  if (response.devices.empty()) return resolve_profiles(session, {{.name = "0"}});
  for (Profile& profile : response.devices) {
    profile.free_memory.reset();
    if (profile.source != Source::kCatalog && profile.source != Source::kArchitecture) continue;
    for (const std::string& note : profile.notes) session.tell(note);
  }
  return std::move(response.devices);
}

}  // namespace gpuprobe
